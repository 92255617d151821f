"""Made-up answers: a few right styles for each task, and the bugs that can be planted in them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Answers:
    parameters: str
    example: str  # the arguments that a student tries it out with
    styles: list[str]  # bodies, in which $a, $b and $c stand for names that a student chooses
    bugs: list[tuple[str, str]]  # (old, new), for any style that holds `old`; some are not named in the spec


CONVOLUTION = """\
$a = F.pad(x, (padding, padding, padding, padding))
filters, _, kh, kw = weight.shape
rows = ($a.shape[2] - kh) // stride + 1
cols = ($a.shape[3] - kw) // stride + 1
$b = torch.zeros(len(x), filters, rows, cols)
{}
return $b + bias.view(1, -1, 1, 1)"""
BY_UNFOLD = """\
$c = F.unfold($a, (kh, kw), stride=stride)
$b += (weight.flatten(1) @ $c).view($b.shape)"""
BY_POSITION = """\
for i in range(rows):
    for j in range(cols):
        $c = $a[:, :, i * stride : i * stride + kh, j * stride : j * stride + kw]
        $b[:, :, i, j] = torch.einsum("nchw,ochw->no", $c, weight)"""
BY_ELEMENT = """\
for n in range(len(x)):
    for o in range(filters):
        for i in range(rows):
            for j in range(cols):
                $c = $a[n, :, i * stride : i * stride + kh, j * stride : j * stride + kw]
                $b[n, o, i, j] = ($c * weight[o]).sum()"""

ANSWERS = {
    "sigmoid": Answers(
        "x",
        "torch.tensor([-1.0, 0.0, 2.0])",
        [
            "return 1 / (1 + torch.exp(-x))",
            "$a = torch.exp(-x)\n$b = 1 + $a\nreturn 1 / $b",
            "$a = torch.tanh(x / 2)\nreturn 0.5 * ($a + 1)",
        ],
        [("(-x)", "(x)"), ("(1 + torch.exp(-x))", "1 + torch.exp(-x)"), ("1 + ", "1 - "), ("x / 2", "x")],
    ),
    "relu": Answers(
        "x",
        "torch.tensor([-1.0, 0.5, 2.0])",
        ["return x.clamp(min=0)", "$a = x > 0\nreturn x * $a", "$a = x.clone()\n$a[x < 0] = 0\nreturn $a"],
        [("min=0", "max=0"), ("min=0", "min=0, max=6"), ("> 0", "< 0"), ("x * $a", "1.0 * $a"), ("= 0", "*= -1")],
    ),
    "leaky_relu": Answers(
        "x, slope=0.1",
        "torch.tensor([-2.0, 3.0])",
        [
            "return torch.where(x > 0, x, slope * x)",
            "$a = slope * x\nreturn torch.maximum(x, $a)",
            "$a = (x > 0).float()\n$b = slope * x\nreturn $a * x + (1 - $a) * $b",
        ],
        [("slope * x", "0.1 * x"), ("slope * x", "-slope * x"), ("x > 0", "x < 0"), ("slope * x", "slope**2 * x")],
    ),
    "elu": Answers(
        "x, alpha=1.0",
        "torch.linspace(-2, 2, 5)",
        [
            "return torch.where(x > 0, x, alpha * (torch.exp(x) - 1))",
            "$a = x.clamp(min=0)\n$b = x.clamp(max=0)\nreturn $a + alpha * ($b.exp() - 1)",
            "$a = x.clone()\n$b = x <= 0\n$a[$b] = alpha * torch.expm1(x[$b])\nreturn $a",
        ],
        [("alpha * ", ""), (" - 1", ""), ("expm1", "exp"), ("alpha * ", "-alpha * "), ("alpha * ", "1 / alpha * ")],
    ),
    "softmax": Answers(
        "x, dim=-1",
        "torch.tensor([[1.0, 2.0, 3.0]])",
        [
            "$a = torch.exp(x - x.amax(dim, keepdim=True))\nreturn $a / $a.sum(dim, keepdim=True)",
            "$a = x.amax(dim, keepdim=True)\n$b = (x - $a).exp()\n$c = $b.sum(dim, keepdim=True)\nreturn $b / $c",
            "$a = x - x.amax(dim, keepdim=True)\nreturn torch.exp($a) / torch.exp($a).sum(dim, keepdim=True)",
        ],
        [
            ("x.amax(dim, keepdim=True)", "0"),
            ("x.amax(dim, keepdim=True)", "x.max()"),
            ("(dim, ", "(-1, "),
            (".sum(", ".mean("),
            (", keepdim=True", ""),
        ],
    ),
    "momentum_step": Answers(
        "w, grad, velocity, lr, beta=0.9",
        "torch.ones(2), torch.ones(2), torch.zeros(2), 0.1",
        [
            "velocity = beta * velocity + grad\nreturn w - lr * velocity, velocity",
            "$a = beta * velocity + grad\n$b = w - lr * $a\nreturn $b, $a",
        ],
        [("w - ", "w + "), ("+ grad", "+ (1 - beta) * grad"), ("beta * ", "0.9 * "), ("+ grad", "+ lr * grad")],
    ),
    "adam_step": Answers(
        "w, grad, m, v, t, lr, eps=1e-8",
        "torch.ones(2), torch.ones(2), torch.zeros(2), torch.zeros(2), 1, 0.1",
        [
            "m = 0.9 * m + 0.1 * grad\nv = 0.999 * v + 0.001 * grad**2\n"
            "$a = m / (1 - 0.9**t)\n$b = v / (1 - 0.999**t)\nreturn w - lr * $a / ($b.sqrt() + eps), m, v",
            "b1, b2 = 0.9, 0.999\n$a = b1 * m + (1 - b1) * grad\n$c = b2 * v + (1 - b2) * grad**2\n"
            "$b = $c / (1 - b2**t)\nw = w - lr / (1 - b1**t) * $a / ($b.sqrt() + eps)\nreturn w, $a, $c",
        ],
        [("**t", ""), ("($b.sqrt() + eps)", "($b + eps).sqrt()"), (".sqrt()", ""), ("**t", "**(t + 1)")],
    ),
    "conv2d": Answers(
        "x, weight, bias, stride=1, padding=0",
        "torch.ones(1, 1, 3, 3), torch.ones(1, 1, 2, 2), torch.zeros(1)",
        [CONVOLUTION.format(middle) for middle in (BY_UNFOLD, BY_POSITION, BY_ELEMENT)],
        [
            (" + bias.view(1, -1, 1, 1)", ""),
            ("filters, _", "weight = weight.flip(2, 3)\nfilters, _"),
            ("padding, padding, padding, padding", "0, 0, 0, 0"),
            ("$a.shape[3]", "$a.shape[2]"),
            ("padding))", 'padding), mode="replicate")'),
        ],
    ),
}
