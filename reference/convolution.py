"""Convolution and pooling, forwards and backwards. Images are (N, C, H, W)."""

import torch
import torch.nn.functional as F
from torch import Tensor


def _windows(out_h: int, out_w: int, kh: int, kw: int, stride: int) -> list[tuple[int, int, slice, slice]]:
    """Each output position, with the rows and columns of the input that it sees."""
    return [
        (i, j, slice(i * stride, i * stride + kh), slice(j * stride, j * stride + kw))
        for i in range(out_h)
        for j in range(out_w)
    ]


def conv_output_size(n: int, kernel: int, stride: int = 1, padding: int = 0) -> int:
    """The number of positions that a kernel takes along a side of n pixels, as an int.

    `padding` zeros are added at each end, and the kernel moves `stride` pixels at a time. A position where it does
    not fit completely does not count. It always fits at least once.
    """
    room = n + 2 * padding - kernel
    return room // stride + 1


def conv_parameter_count(in_channels: int, out_channels: int, kernel: int, bias: bool = True) -> int:
    """The number of learnable values in a 2-D convolution layer, as an int.

    The layer has `out_channels` filters. Each is kernel × kernel, spans all the input channels and, if `bias` is
    true, has one bias.
    """
    weights = out_channels * in_channels * kernel**2
    return weights + out_channels if bias else weights


def conv2d(x: Tensor, weight: Tensor, bias: Tensor | None = None, stride: int = 1, padding: int = 0) -> Tensor:
    """out[n, o, i, j] = bias[o] + the sum over c, u, v of weight[o, c, u, v]·padded[n, c, i·stride + u, j·stride + v].

    x is (N, C, H, W), weight is (O, C, KH, KW), and bias is (O,) or None for no bias; leave them unchanged. `padded`
    is x with `padding` zeros on all four sides. Neither the image nor the kernel need be square, and positions where
    the kernel does not fit are dropped. Return a float32 or float64 tensor (N, O, H_out, W_out).
    Do not call PyTorch's convolutions. Loops, `F.pad`, `Tensor.unfold`, `F.unfold` and `einsum` are allowed.
    """
    height, width = x.shape[2:]
    kh, kw = weight.shape[2:]
    out_h = conv_output_size(height, kh, stride, padding)
    out_w = conv_output_size(width, kw, stride, padding)
    padded = F.pad(x, [padding] * 4)
    out = x.new_zeros(len(x), len(weight), out_h, out_w)
    for i, j, rows, columns in _windows(out_h, out_w, kh, kw, stride):
        out[:, :, i, j] = torch.einsum("nchw,ochw->no", padded[:, :, rows, columns], weight)
    return out if bias is None else out + bias[:, None, None]


def conv2d_backward(
    grad_out: Tensor, x: Tensor, weight: Tensor, stride: int = 1, padding: int = 0
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients (dx, dweight, dbias) of a loss, given its gradient `grad_out` for the output of `conv2d`.

    grad_out is (N, O, H_out, W_out), x is (N, C, H, W) and weight is (O, C, KH, KW); leave them unchanged. Return
    a tuple of three float32 or float64 tensors: dx has x's shape, dweight has weight's, and dbias is (O,).
    Do not use autograd or PyTorch's convolutions, whether plain, transposed or backward.
    """
    height, width = x.shape[2:]
    kh, kw = weight.shape[2:]
    out_h, out_w = grad_out.shape[2:]
    padded = F.pad(x, [padding] * 4)
    dpadded, dweight = torch.zeros_like(padded), torch.zeros_like(weight)
    for i, j, rows, columns in _windows(out_h, out_w, kh, kw, stride):
        upstream = grad_out[:, :, i, j]
        dpadded[:, :, rows, columns] += torch.einsum("no,ochw->nchw", upstream, weight)
        dweight += torch.einsum("no,nchw->ochw", upstream, padded[:, :, rows, columns])
    dx = dpadded[:, :, padding : padding + height, padding : padding + width]
    return dx, dweight, grad_out.sum((0, 2, 3))


def max_pool2d(x: Tensor, size: int, stride: int) -> Tensor:
    """The largest value in each size × size window of each channel, with windows `stride` pixels apart.

    x is (N, C, H, W) and need not be square; leave it unchanged. There is no padding, and windows that do not fit
    are dropped. Return a float32 or float64 tensor (N, C, H_out, W_out). Do not call PyTorch's max pooling.
    """
    out_h, out_w = (conv_output_size(n, size, stride) for n in x.shape[2:])
    out = x.new_zeros(*x.shape[:2], out_h, out_w)
    for i, j, rows, columns in _windows(out_h, out_w, size, size, stride):
        out[:, :, i, j] = x[:, :, rows, columns].amax((2, 3))
    return out


def avg_pool2d(x: Tensor, size: int, stride: int) -> Tensor:
    """The mean of each size × size window of each channel, with windows `stride` pixels apart.

    x is (N, C, H, W) and need not be square; leave it unchanged. There is no padding, and windows that do not fit
    are dropped. Return a float32 or float64 tensor (N, C, H_out, W_out). Do not call PyTorch's average pooling.
    """
    out_h, out_w = (conv_output_size(n, size, stride) for n in x.shape[2:])
    out = x.new_zeros(*x.shape[:2], out_h, out_w)
    for i, j, rows, columns in _windows(out_h, out_w, size, size, stride):
        out[:, :, i, j] = x[:, :, rows, columns].mean((2, 3))
    return out


def max_pool2d_backward(grad_out: Tensor, x: Tensor, size: int, stride: int) -> Tensor:
    """The gradient of a loss with respect to x, given its gradient `grad_out` for the output of `max_pool2d`.

    grad_out is (N, C, H_out, W_out) and x is (N, C, H, W); leave them unchanged. Windows may overlap. If pixels tie
    for a window's maximum, give its gradient to one of them, to each of them, or share it among them.
    Return a float32 or float64 tensor of x's shape.
    Do not use autograd or PyTorch's max pooling or unpooling.
    """
    out_h, out_w = grad_out.shape[2:]
    dx = torch.zeros_like(x)
    for i, j, rows, columns in _windows(out_h, out_w, size, size, stride):
        window = x[:, :, rows, columns]
        is_largest = window == window.amax((2, 3), keepdim=True)
        dx[:, :, rows, columns] += is_largest * grad_out[:, :, i, j, None, None]
    return dx


def edge_maps(image: Tensor) -> tuple[Tensor, Tensor]:
    """The pair (horizontal, vertical) of an image's edges, found by sliding these filters over it as `conv2d` does:

        horizontal    1  1  1        vertical    1  0 -1
                      0  0  0                    1  0 -1
                     -1 -1 -1                    1  0 -1

    image is a float32 tensor (H, W) with H, W > 3; leave it unchanged. The stride is 1 and there is no padding, so each
    map is a float32 or float64 tensor (H - 2, W - 2). They may also come stacked in one tensor. Keep the signs.
    """
    vertical = image.new_tensor([[1, 0, -1]] * 3)
    filters = torch.stack([vertical.T, vertical])
    maps = conv2d(image[None, None], filters[:, None])[0]
    return maps[0], maps[1]


def conv1d_as_matrix(kernel: Tensor, n: int, stride: int = 1) -> Tensor:
    """The matrix M for which (M @ x)[i] = the sum over u of kernel[u]·x[i·stride + u], for every x of length n.

    kernel is a float32 tensor (K,) with K <= n; leave it unchanged. There is no padding, and positions where the
    kernel does not fit are dropped. Return a dense float32 or float64 tensor with a row for each position
    and n columns.
    """
    matrix = kernel.new_zeros(conv_output_size(n, len(kernel), stride), n)
    for i, row in enumerate(matrix):
        start = i * stride
        row[start : start + len(kernel)] = kernel
    return matrix
