"""Options that several commands share."""

import click

device_option = click.option(
    "--device",
    type=click.Choice(["cpu", "cuda", "mps"]),
    default="cpu",
    show_default=True,
    help="Where answers run. The scores are the same on each.",
)
