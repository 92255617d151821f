"""What is assumed of Python's, NumPy's and PyTorch's functions and methods, by name.

A library function leaves its arguments alone unless it is listed here. A method may change its object unless it is.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Methods that change a list, dict, set or array. Names that end in an underscore do too.
EDITS = _words(
    "append appendleft extend extendleft insert pop popleft popitem remove clear sort reverse rotate update "
    "setdefault add discard subtract move_to_end difference_update intersection_update symmetric_difference_update "
    "fill put resize partition itemset setflags __setitem__ __delitem__ __setattr__ __delattr__ __iadd__"
)
# Methods that add to a record and give nothing back.
LOGS = _words("append extend debug info warning add_scalar")
# Functions that change their first argument.
EDITS_ARGUMENT = _words(
    "shuffle heappush heappop heapify heapreplace heappushpop insort insort_left insort_right setitem delitem "
    "iadd imul copyto put place putmask put_along_axis fill_diagonal at weight_norm spectral_norm"
)
# Methods that leave their object alone.
READS = _words(
    "parameters named_parameters children modules state_dict keys values items get index count sum mean std var "
    "max min abs exp log sqrt argmax argmin view reshape flatten squeeze unsqueeze transpose permute detach numpy "
    "astype any all head describe"
)
# The result is a number, a string or the like, which nothing can change.
CONSTANTS = _words(
    "len int float str bool repr round range isinstance hasattr print format item numel dim ndimension device "
    "is_available finfo time perf_counter getcwd getenv allclose"
)
# The result is new, but may hold the same items.
COPIES = _words("clone copy deepcopy tolist")
# The result changes only by assignment or by one of EDITS. So do the loss modules.
RECORDS = _words(
    "list dict set tuple frozenset sorted OrderedDict Counter deque Namespace SimpleNamespace parse_args Path"
)
# The result is an array that no optimizer changes, or something else that using does not change.
INERT = _words(
    "tensor Tensor FloatTensor LongTensor as_tensor from_numpy array asarray zeros ones full empty eye arange "
    "linspace rand randn randint partial vectorize Compose ReLU Sigmoid Tanh Softmax Flatten"
)
# Reading the result uses it up.
STREAMS = _words("iter map filter zip enumerate reversed count cycle chain islice open StringIO BytesIO")
# Settings of the whole process that can change an answer. The grader fixes threads, TF32, autograd and warnings.
SETTINGS = _words(
    "set_default_dtype set_default_tensor_type set_default_device set_flush_denormal "
    "seterr setrecursionlimit chdir addsitedir setcontext"
)
# These reach global names by their text.
DYNAMIC = _words("globals eval exec")
SEEDS = _words("seed manual_seed")
DRAWS = _words(
    "rand randn randint randperm rand_like randn_like random randrange normal uniform gauss choice choices sample "
    "shuffle permutation bernoulli multinomial"
)
SAVES = _words("open save savez savetxt to_csv write_text write_bytes")
LOADS = _words("open load loadtxt genfromtxt read_csv read_text read_bytes")
OUTSIDE = SEEDS | DRAWS | SAVES


def edits(method: str) -> bool:
    return method in EDITS or (method.endswith("_") and not method.startswith("_"))
