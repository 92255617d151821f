"""Right answers that are built differently from the reference."""

from itertools import product

import numpy as np
import torch
import torch.nn.functional as F
from numpy.lib.stride_tricks import sliding_window_view


def conv2d_by_loops(x, weight, bias=None, stride=1, padding=0):
    padded = np.pad(x.numpy(), [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    filters, (kh, kw) = weight.numpy(), weight.shape[2:]
    out = np.zeros((len(x), len(weight), (padded.shape[2] - kh) // stride + 1, (padded.shape[3] - kw) // stride + 1))
    for n, o, i, j in np.ndindex(out.shape):
        window = padded[n, :, i * stride : i * stride + kh, j * stride : j * stride + kw]
        out[n, o, i, j] = (window * filters[o]).sum() + (0 if bias is None else float(bias[o]))
    return torch.from_numpy(out)


def conv2d_as_matrix_product(x, weight, bias=None, stride=1, padding=0):
    out = weight.flatten(1) @ F.unfold(x, weight.shape[2:], stride=stride, padding=padding)
    if bias is not None:
        out += bias[:, None]
    return out.unflatten(2, ((x.shape[2] + 2 * padding - weight.shape[2]) // stride + 1, -1))


def backward_by_folding(grad_out, x, weight, stride=1, padding=0):
    layout = {"kernel_size": weight.shape[2:], "stride": stride, "padding": padding}
    upstream = grad_out.flatten(2)
    dweight = (upstream @ F.unfold(x, **layout).mT).sum(0).view_as(weight)
    return F.fold(weight.flatten(1).T @ upstream, x.shape[2:], **layout), dweight, upstream.sum(2).sum(0)


def backward_by_kernel_entry(grad_out, x, weight, stride=1, padding=0):
    grad_out, weight, padded = grad_out.double(), weight.double(), F.pad(x.double(), [padding] * 4)
    dpadded, dweight = 0 * padded, 0 * weight
    for u, v in np.ndindex(weight.shape[2:]):
        rows = slice(u, u + stride * grad_out.shape[2], stride)
        columns = slice(v, v + stride * grad_out.shape[3], stride)
        dweight[:, :, u, v] = torch.einsum("nohw,nchw->oc", grad_out, padded[:, :, rows, columns])
        dpadded[:, :, rows, columns] += torch.einsum("nohw,oc->nchw", grad_out, weight[:, :, u, v])
    return [F.pad(dpadded, [-padding] * 4), dweight, grad_out.sum((0, 2, 3))]


def max_by_unfolding(x, size, stride):
    return x.unfold(2, size, stride).unfold(3, size, stride).flatten(4).max(4).values


def max_in_numpy(x, size, stride):
    windows = sliding_window_view(x.double().numpy(), (size, size), (2, 3))
    return torch.tensor(windows[:, :, ::stride, ::stride].max((4, 5)))


def mean_of_row_means(x, size, stride):
    return x.unfold(3, size, stride).mean(4).unfold(2, size, stride).mean(4)


def mean_by_running_sums(x, size, stride):
    sums = F.pad(x.double().cumsum(2).cumsum(3), [1, 0, 1, 0])
    strips = sums[:, :, size:] - sums[:, :, :-size]
    return (strips[..., size:] - strips[..., :-size])[:, :, ::stride, ::stride] / size**2


def first_maximum_takes_all(grad_out, x, size, stride):
    dx, values, upstream = np.zeros(x.shape), x.numpy(), grad_out.numpy()
    for n, c, i, j in product(*map(range, grad_out.shape)):
        top, left = i * stride, j * stride
        u, v = divmod(values[n, c, top : top + size, left : left + size].argmax(), size)
        dx[n, c, top + u, left + v] += upstream[n, c, i, j]
    return torch.from_numpy(dx)


def edges_by_slicing(image):
    down, across = image[:-2] - image[2:], image[:, :-2] - image[:, 2:]
    return down[:, :-2] + down[:, 1:-1] + down[:, 2:], across[:-2] + across[1:-1] + across[2:]


def matrix_by_rolling(kernel, n, stride=1):
    first = F.pad(kernel, [0, n - len(kernel)])
    return torch.stack([first.roll(start) for start in range(0, n - len(kernel) + 1, stride)])


def matrix_from_the_identity(kernel, n, stride=1):
    return (torch.eye(n, dtype=torch.float64).unfold(1, len(kernel), stride) @ kernel.double()).T
