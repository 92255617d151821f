import torch

from reference import convolution as ref
from tensorgrade import Assignment

from . import cases, mistakes, probes, variants

hw = Assignment("Convolution and pooling", reference=ref)

AUTOGRAD = [torch.autograd.grad, torch.autograd.backward, torch.Tensor.backward]
CONVOLUTIONS = [f"{kind}{n}d" for kind in ("conv", "conv_transpose") for n in (1, 2, 3)] + ["convolution"]
MAX_POOLS = [
    f"{kind}{n}d{end}" for kind in ("max_pool", "adaptive_max_pool") for n in (1, 2, 3) for end in ("", "_with_indices")
]
AVERAGE_POOLS = [f"{kind}{n}d" for kind in ("avg_pool", "adaptive_avg_pool") for n in (1, 2, 3)]

NOT_SQUARE_HINT = "This goes wrong on images that are not square. Height and width each need their own size."

size = hw.task(ref.conv_output_size)
size.example("a 32-pixel side and a kernel of 5", 32, 5)
size.cases(cases.output_size)
size.mistake("You count the moves, but not the position it starts in.", name="one_short", edit=(" + 1", ""))
size.mistake("Padding is added at both ends.", name="padding_once", edit=("2 * padding", "padding"))
size.mistake("The padding has no effect on your result.", name="padding_ignored", edit=(" + 2 * padding", ""))
size.mistake("The stride has no effect on your result.", name="stride_ignored", edit=(" // stride", ""))
size.mistake("A part of a step is no position. Round down.", name="not_rounded", edit=("//", "/"))
size.mistake(
    "You count a last position where the kernel does not fit. Round down.",
    name="rounded_up",
    edit=("room // stride", "-(-room // stride)"),
)
size.mistake(
    "The starting position counts in full, whatever the stride. Check what you divide.",
    name="one_inside_division",
    edit=("room // stride + 1", "(room + 1) // stride"),
)
size.variant(name="counted", edit=("room // stride + 1", "len(range(0, room + 1, stride))"))
size.variant(name="truncated", edit=("room // stride + 1", "int(room / stride + 1)"))

count = hw.task(ref.conv_parameter_count)
count.example("twelve 3×3×8 filters", 8, 12, 3, bias=False)
count.cases(cases.parameter_count)
count.mistake("A filter has a height and a width.", name="kernel_not_squared", edit=("kernel**2", "kernel"))
count.mistake("Each filter spans all the input channels.", name="depth_forgotten", edit=("in_channels * ", ""))
count.mistake("You count biases even when `bias` is false.", name="bias_always", edit=(" if bias else weights", ""))
count.mistake("You never count the biases.", name="bias_never", edit=(" + out_channels", ""))
count.mistake(
    "Without a bias you return 0, but the weights still count. How much of a line does `... if bias else 0` cover?",
    name="zero_without_bias",
    edit=("else weights", "else 0"),
)
PER_FILTER = "Your number of biases is off. There is one for each filter."
count.mistake(PER_FILTER, name="one_bias", edit=("+ out_channels", "+ 1"))
count.mistake(PER_FILTER, name="bias_per_input", edit=("+ out_channels", "+ in_channels"))
count.mistake(PER_FILTER, name="bias_per_pair", edit=("+ out_channels", "+ in_channels * out_channels"))
count.variant(name="flag_as_number", edit=("out_channels if bias else weights", "bias * out_channels"))
count.variant(
    name="from_a_shape", edit=("in_channels * kernel**2", "torch.Size([in_channels, kernel, kernel]).numel()")
)

conv = hw.task(ref.conv2d, points=4, forbid=CONVOLUTIONS)
ARROW = torch.tensor([[0.0, 0, 1, 0, 0], [0, 1, 1, 1, 0], [1, 0, 1, 0, 1], [0, 0, 1, 0, 0], [0, 0, 1, 0, 0]])
CROSS = torch.tensor([[1.0, 0, 1], [0, 1, 0], [1, 0, 1]])
conv.example("an arrow under an X-shaped filter", ARROW[None, None], CROSS[None, None])
conv.cases(cases.conv2d)
PAD, BIAS = "F.pad(x, [padding] * 4)", "bias[:, None, None]"
conv.mistake(
    "You flip the kernel, as a signal-processing text would. Here it is laid on the image as it is.",
    name="flipped_kernel",
    edit=("columns], weight)", "columns], weight.flip(2, 3))"),
)
conv.mistake("The bias is never added.", name="bias_ignored", edit=(f" + {BIAS}", ""))
conv.mistake(
    "The bias is added once for each input channel. Add it once for each output.",
    name="bias_per_channel",
    edit=(BIAS, f"x.shape[1] * {BIAS}"),
)
conv.mistake(
    "The bias is added to every product in the window. Add it once, after the sum.",
    name="bias_inside_sum",
    edit=(BIAS, f"weight[0].numel() * {BIAS}"),
)
conv.mistake("This breaks when `bias` is None.", name="bias_required", edit=("out if bias is None else ", ""))
name, hint, edit = mistakes.UNSTRIDED
conv.mistake(hint, name=name, edit=edit)
conv.mistake(
    "Only the last input channel reaches your result. The channels' contributions add up.",
    name="last_channel_only",
    edit=("padded[:, :, rows, columns], weight", "padded[:, -1:, rows, columns], weight[:, -1:]"),
)
conv.mistake(
    "Only the first input channel reaches your result. The channels' contributions add up.",
    name="first_channel_only",
    edit=("padded[:, :, rows, columns], weight", "padded[:, :1, rows, columns], weight[:, :1]"),
)
conv.mistake(
    "You average the products in a window. A convolution adds them up.",
    name="window_mean",
    edit=("columns], weight)", "columns], weight) / weight[0].numel()"),
)
conv.mistake(
    "All your padding is below and to the right. It belongs on all four sides.",
    name="padding_on_one_side",
    edit=("[padding] * 4", "[0, 2 * padding] * 2"),
)
conv.mistake(
    "You pad with the edge pixels. Pad with zeros.", name="edge_padding", edit=("* 4)", '* 4, mode="replicate")')
)
conv.mistake(
    "Your output's size leaves out the padding.",
    name="size_without_padding",
    edit=[("kh, stride, padding", "kh, stride"), ("kw, stride, padding", "kw, stride")],
)
conv.mistake(
    "This breaks without padding. Which elements does the slice [p:-p] select when p is 0?",
    name="breaks_without_padding",
    edit=(PAD, f"{PAD} * 0; padded[:, :, padding:-padding, padding:-padding] = x"),
)
conv.mistake(NOT_SQUARE_HINT, name="height_for_width", edit=("(width, kw", "(height, kw"))
conv.mistake(
    "You use one size for the output's height and its width. Work out each from its own side.",
    name="square_output",
    edit=("conv_output_size(width, kw, stride, padding)", "out_h"),
)
conv.mistake(
    "This works only for square kernels. Check where you use the kernel's height and its width.",
    name="square_kernel",
    edit=("weight.shape[2:]", "weight.shape[2], weight.shape[2]"),
)
conv.mistake(
    "Your loops cover the image's own size, which is right only when the padding preserves it. Loop over the output.",
    name="same_size_assumed",
    edit=("in _windows(out_h, out_w", "in _windows(-(-height // stride), -(-width // stride)"),
)
conv.variant()(variants.conv2d_by_loops)
conv.variant()(variants.conv2d_as_matrix_product)

backward = hw.task(ref.conv2d_backward, points=4, forbid=[*CONVOLUTIONS, "convolution_backward", *AUTOGRAD])
backward.example(
    "two windows that share a pixel",
    torch.tensor([[[[1.0, 10]]]]),
    torch.tensor([[[[1.0, 2, 3]]]]),
    torch.tensor([[[[4.0, 5]]]]),
)
backward.cases(cases.conv2d_backward)
for name, hint, edit in mistakes.CONV2D_BACKWARD:
    backward.mistake(hint, name=name, edit=edit)
backward.variant()(variants.backward_by_folding)
backward.variant()(variants.backward_by_kernel_entry)

PATCH = torch.tensor([[[[1.0, 3, 2, 0], [4, 8, 1, 5]]]])
max_pool = hw.task(ref.max_pool2d, points=2, forbid=MAX_POOLS)
avg_pool = hw.task(ref.avg_pool2d, forbid=AVERAGE_POOLS)
SIDES = "conv_output_size(n, size, stride)"
for pool in (max_pool, avg_pool):
    pool.example("two windows", PATCH, size=2, stride=2)
    pool.cases(cases.pool)
    for name, hint, edit in mistakes.POOL_WINDOWS:
        pool.mistake(hint, name=name, edit=edit)
    pool.mistake(NOT_SQUARE_HINT, name="height_for_width", edit=("x.shape[2:]", "[x.shape[2]] * 2"))
    pool.mistake(
        "Your windows always lie side by side. They should start `stride` pixels apart.",
        name="size_as_stride",
        edit=[(SIDES, "n // size"), ("size, size, stride", "size, size, size")],
    )
    pool.mistake(
        "Your output's side is the input's divided by the stride, which is right only when the window is that wide.",
        name="side_over_stride",
        edit=(SIDES, "n // stride"),
    )
    pool.mistake(
        "You start windows all over the input, also where they hang over the edge. Drop those.",
        name="loops_over_whole_input",
        edit=(SIDES, "len(range(0, n, stride))"),
    )
    pool.mistake(
        "You keep a last window that does not fit. Round the output's size down.",
        name="rounded_up",
        edit=(SIDES, "-((size - n) // stride) + 1"),
    )
max_pool.mistake(
    "A window of negative values gives 0. What does your running maximum start from?",
    name="maximum_starts_at_zero",
    edit=(".amax((2, 3))", ".amax((2, 3)).clamp(min=0)"),
)
max_pool.mistake(
    "You take one maximum over all images and channels. Each is pooled by itself.",
    name="one_maximum_for_all",
    edit=(".amax((2, 3))", ".max()"),
)
max_pool.mistake(
    "You take the maximum across the channels too. Each channel is pooled by itself.",
    name="across_channels",
    edit=(".amax((2, 3))", ".amax((1, 2, 3))[:, None]"),
)
max_pool.variant()(variants.max_by_unfolding)
max_pool.variant()(variants.max_in_numpy)
avg_pool.mistake("You add up each window. Take its mean.", name="summed", edit=(".mean(", ".sum("))
avg_pool.mistake(
    "You divide by the window's side. How many pixels does it hold?",
    name="divided_by_side",
    edit=(".mean((2, 3))", ".sum((2, 3)) / size"),
)
avg_pool.mistake(
    "You divide by twice the window's side, which is right only for 2×2. How many pixels does it hold?",
    name="divided_by_twice_the_side",
    edit=(".mean((2, 3))", ".sum((2, 3)) / (2 * size)"),
)
avg_pool.mistake(
    "You divide by the stride squared. It is `size` that says how many pixels a window holds.",
    name="divided_by_stride",
    edit=(".mean((2, 3))", ".sum((2, 3)) / stride**2"),
)
avg_pool.mistake(
    "You take one mean over all images and channels. Each is pooled by itself.",
    name="one_mean_for_all",
    edit=(".mean((2, 3))", ".mean()"),
)
avg_pool.variant()(variants.mean_of_row_means)
avg_pool.variant()(variants.mean_by_running_sums)

unpool = hw.task(
    ref.max_pool2d_backward,
    points=3,
    forbid=[*MAX_POOLS, "max_unpool2d", "max_pool2d_with_indices_backward", *AUTOGRAD],
)
unpool.example("the 8 wins two windows", torch.tensor([[[[1.0, 10, 100]]]]), PATCH, size=2, stride=1)
unpool.cases(cases.pool_backward)
for name, hint, edit in mistakes.MAX_POOL2D_BACKWARD:
    unpool.mistake(hint, name=name, edit=edit)
unpool.variant()(variants.first_maximum_takes_all)
unpool.variant(name="ties_share", edit=("is_largest * ", "is_largest / is_largest.sum((2, 3), keepdim=True) * "))

edges = hw.task(ref.edge_maps, probe=probes.both_maps)
edges.example("bright on the left", torch.tensor([[9.0, 9, 9, 0, 0]] * 4))
edges.cases(cases.edge_maps)
MAPS = "maps[0], maps[1]"
edges.mistake("Your two maps have changed places.", name="swapped", edit=(MAPS, "maps[1], maps[0]"))
edges.mistake("Both maps have the wrong sign. Are the filters flipped?", name="flipped", edit=("1, 0, -1", "-1, 0, 1"))
for side, signed in [("horizontal", "-maps[0], maps[1]"), ("vertical", "maps[0], -maps[1]")]:
    edges.mistake(
        f"Your {side} map has the wrong sign. On which side of its filter are the 1s?",
        name=f"{side}_flipped",
        edit=(MAPS, signed),
    )
edges.mistake(
    "Keep the signs: they tell which side is brighter.", name="absolute", edit=("None])[0]", "None])[0].abs()")
)
edges.mistake(
    "You pad the image. Each map is 2 smaller each way.", name="padded", edit=("None])[0]", "None], None, 1, 1)[0]")
)
edges.mistake(
    "You use Sobel's filters, which count the middle twice. Use the ones in the statement.",
    name="sobel",
    edit=("[[1, 0, -1]] * 3", "[[1, 0, -1], [2, 0, -2], [1, 0, -1]]"),
)
edges.mistake(
    "Your maps still have the batch and channel dimensions.",
    name="four_dimensions",
    edit=(MAPS, "maps[None, :1], maps[None, 1:]"),
)
edges.variant()(variants.edges_by_slicing)
edges.variant(name="stacked", edit=(MAPS, "maps"))
edges.variant(name="list_in_float64", edit=(MAPS, "list(maps.double())"))

matrix = hw.task(ref.conv1d_as_matrix, points=2)
matrix.example("differences of neighbours", torch.tensor([1.0, -1.0]), 4)
matrix.cases(cases.conv1d_as_matrix)
matrix.mistake("Each row holds the kernel backwards.", name="flipped_kernel", edit=("] = kernel", "] = kernel.flip(0)"))
matrix.mistake(
    "Each row should start `stride` columns after the last.", name="stride_ignored", edit=("i * stride", "i")
)
matrix.mistake(
    "You have a row for every start, as if the stride were 1.",
    name="stride_always_one",
    edit=[("i * stride", "i"), ("len(kernel), stride)", "len(kernel))")],
)
matrix.mistake("Your matrix is transposed: M @ x needs n columns.", name="transposed", edit=("n matrix", "n matrix.T"))
matrix.mistake("The kernel's last position has no row.", name="row_missing", edit=("stride), n", "stride) - 1, n"))
matrix.mistake(
    "With a stride above 1, the kernel's last position can lose its row. The first position counts in full.",
    name="one_inside_division",
    edit=("conv_output_size(n, len(kernel), stride)", "(n - len(kernel) + 1) // stride"),
)
matrix.mistake(
    "The kernel's values lose their fractions. Is the matrix made of integers while you fill it?",
    name="truncated",
    edit=("] = kernel", "] = kernel.trunc()"),
)
matrix.variant()(variants.matrix_by_rolling)
matrix.variant()(variants.matrix_from_the_identity)
