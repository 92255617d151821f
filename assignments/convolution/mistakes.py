"""Mistakes as (name, hint, edit): those in the windows, which several tasks share, and those of the backward passes."""

UNSTRIDED = (
    "stride_ignored",
    "Your windows start one pixel apart, whatever the stride. Where does window (i, j) start?",
    ("slice(i * stride, i * stride + kh), slice(j * stride, j * stride + kw)", "slice(i, i + kh), slice(j, j + kw)"),
)
POOL_WINDOWS = [
    UNSTRIDED,
    (
        "stride_as_size",
        "Your windows are `stride` pixels wide. The stride is the step; `size` is the width.",
        ("size, size, stride", "stride, stride, stride"),
    ),
    ("size_fixed_at_two", "Your windows are always 2×2. Use `size`.", ("size, size, stride", "2, 2, stride")),
]

CROP = "padding : padding + height, padding : padding + width"
CONV2D_BACKWARD = [
    (
        "empty_without_padding",
        "Without padding, your dx is empty. Which elements does the slice [p:-p] select when p is 0?",
        (CROP, "padding:-padding, padding:-padding"),
    ),
    ("crop_fixed_at_one", "You always crop one pixel from dx. Crop what was padded.", (CROP, "1:-1, 1:-1")),
    ("not_cropped", "Your dx still includes the padding. It must have x's shape.", (CROP, ":, :")),
    (
        "cropped_from_the_corner",
        "Your dx is shifted. Where does x start in the padded image?",
        (CROP, ":height, :width"),
    ),
    (
        "edge_lost",
        "When the stride leaves pixels over, your dx is too small. Take its size from x, not from `grad_out`.",
        (CROP, "padding : (out_h - 1) * stride + kh - padding, padding : (out_w - 1) * stride + kw - padding"),
    ),
    (
        "dx_overwritten",
        "A pixel lies in several windows, and your dx keeps only the last one's share.",
        ("columns] +=", "columns] ="),
    ),
    (
        "dweight_overwritten",
        "The filter is used at every position, and your dweight keeps only the last one's share.",
        ("dweight +=", "dweight ="),
    ),
    (
        "dweight_from_last_image",
        "All images share the filter, and your dweight keeps only the last image's share.",
        ("upstream, padded[:, :,", "upstream[-1:], padded[-1:, :,"),
    ),
    (
        "flipped_kernel",
        "Your dx uses the kernel turned by 180°. Each pixel's share is the weight that it was multiplied by.",
        ("upstream, weight)", "upstream, weight.flip(2, 3))"),
    ),
    UNSTRIDED,
    (
        "dbias_mean",
        "You average `grad_out` for dbias. Every use of the bias adds its share.",
        (".sum((0,", ".mean((0,"),
    ),
    (
        "dbias_averaged",
        "You divide dbias by the batch size. Any averaging is already in `grad_out`.",
        ("(0, 2, 3))", "(0, 2, 3)) / len(x)"),
    ),
    ("dbias_per_image", "All images share the bias, so dbias has no batch dimension.", ("(0, 2, 3)", "(2, 3)")),
    ("dbias_per_position", "All positions share the bias, so dbias has one value a filter.", ("(0, 2, 3)", "0")),
    ("dbias_total", "Each filter has its own bias, so dbias has one value a filter.", ("((0, 2, 3))", "()")),
    (
        "dweight_averaged",
        "You divide dweight by the batch size. Any averaging is already in `grad_out`.",
        ("return dx, dweight", "return dx, dweight / len(x)"),
    ),
    (
        "parameters_averaged",
        "You divide dweight and dbias by the batch size. Any averaging is already in `grad_out`.",
        ("dweight, grad_out.sum((0, 2, 3))", "dweight / len(x), grad_out.sum((0, 2, 3)) / len(x)"),
    ),
    ("wrong_order", "Return dx first, then dweight, then dbias.", ("return dx, dweight", "return dweight, dx")),
]

SHARE = "is_largest * grad_out[:, :, i, j, None, None]"
MAX_POOL2D_BACKWARD = [
    ("window_overwritten", "Where windows overlap, a later one wipes out an earlier one's gradient.", ("+=", "=")),
    (
        "winner_overwritten",
        "A pixel that wins several windows keeps only the last one's gradient. It should get them all.",
        (f"+= {SHARE}", "= torch.where(is_largest, grad_out[:, :, i, j, None, None], dx[:, :, rows, columns])"),
    ),
    (
        "loops_past_the_output",
        "Your loops run past the edge of `grad_out`. It has one value for each window that fits.",
        ("grad_out.shape[2:]", "(len(range(0, n, stride)) for n in x.shape[2:])"),
    ),
    *POOL_WINDOWS,
    ("grad_out_ignored", "Each winner gets 1. It should get its window's `grad_out`.", (SHARE, "is_largest")),
    (
        "spread_evenly",
        "You share the gradient among the whole window, as for average pooling. Which pixel made the output?",
        ("is_largest * ", "size**-2 * "),
    ),
    ("whole_window", "Every pixel of a window gets its gradient. Which one made the output?", ("is_largest * ", "")),
    (
        "times_the_maximum",
        "You multiply by the winner's value. What is the slope of max?",
        (SHARE, f"window * {SHARE}"),
    ),
    (
        "one_maximum_for_all",
        "You look for one maximum over all images and channels. Each has its own.",
        ("window.amax((2, 3), keepdim=True)", "window.max()"),
    ),
    ("across_images", "You look for a maximum across the images too. Each has its own.", ("((2, 3),", "((0, 2, 3),")),
    (
        "across_channels",
        "You look for a maximum across the channels too. Each has its own.",
        ("((2, 3),", "((1, 2, 3),"),
    ),
    (
        "maximum_starts_at_zero",
        "In a window of negative values, the first pixel gets the gradient. What does your search start from?",
        (
            "is_largest * ",
            "is_largest.where(window.amax((2, 3), True) > 0, torch.arange(size**2).view(size, -1) == 0) * ",
        ),
    ),
    (
        "row_and_column_swapped",
        "The winner's row and column within its window are swapped.",
        ("is_largest * ", "is_largest.mT * "),
    ),
]
