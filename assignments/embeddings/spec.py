import torch
import torch.nn.functional as F

from reference import embeddings as ref
from tensorgrade import Assignment

from . import cases, probes, variants

hw = Assignment("Features and embeddings", reference=ref)

AUTOGRAD = [torch.autograd.grad, torch.autograd.backward, torch.Tensor.backward]
LARGEST_ID = "int(ids.max()) + 1"

features = hw.task(ref.polynomial_features)
features.example("the point (2, 3)", torch.tensor([[2.0, 3.0]]))
features.cases(cases.polynomial_features)
features.mistake("Your result is transposed. Each point gets a row.", name="transposed", edit=("dim=1", "dim=0"))
features.mistake(
    "Your features are joined end to end in one vector. Each should be a column.",
    name="one_long_vector",
    edit=[("stack", "cat"), ("dim=1", "dim=0")],
)
features.mistake(
    "The product comes after both squares.", name="product_early", edit=("x2**2, x1 * x2", "x1 * x2, x2**2")
)
features.mistake("x1 and x2 themselves are the first two features.", name="inputs_missing", edit=("[x1, x2, ", "["))
features.mistake("You double where you should square.", name="doubled", edit=("x1**2, x2**2", "x1 * 2, x2 * 2"))
features.mistake("The last feature is a sine too.", name="cosine", edit=("x2.sin()", "x2.cos()"))
features.variant()(variants.features_in_blocks)
features.variant()(variants.features_in_numpy)

one_hot = hw.task(ref.one_hot, any_dtype=True, forbid=[F.one_hot])
one_hot.example("two ids among four classes", torch.tensor([2, 0]), 4)
one_hot.cases(cases.one_hot)
one_hot.mistake(
    "Your width comes from the largest id. Use `num_classes`: some classes may not occur.",
    name="classes_from_ids",
    edit=("len(ids), num_classes", f"len(ids), {LARGEST_ID}"),
)
one_hot.mistake(
    "Every row marks every id in the batch. Pair row i with id i.",
    name="all_ids_in_each_row",
    edit=("torch.arange(len(ids))", ":"),
)
one_hot.mistake(
    "Your 1s are a column too far left. Ids count from 0.", name="ids_from_one", edit=("ids] =", "ids - 1] =")
)
one_hot.mistake("Your result is transposed. Each id gets a row.", name="transposed", edit=("n rows", "n rows.T"))
one_hot.variant()(variants.one_hot_by_comparison)
one_hot.variant()(variants.one_hot_from_the_identity)

encode = hw.task(ref.target_encode, points=2)
encode.example("class 1 never occurs", torch.tensor([0, 2, 0]), torch.tensor([1.0, 8.0, 3.0]), 3)
encode.cases(cases.target_encode)
OVERALL = "targets.mean())"
for name, hint, edit in [
    ("unseen_is_nan", "A class with no example gets NaN, as 0 / 0 gives. What should it get?", (OVERALL, "torch.nan)")),
    ("unseen_is_zero", "A class with no example gets 0. What should it get?", (OVERALL, "0.0)")),
    (
        "mean_of_means",
        "An unseen class gets the mean of the class means. It should get the mean of all the targets.",
        (OVERALL, "(sums / counts).nanmean())"),
    ),
    ("summed", "You add up each class's targets. Take their mean.", ("sums / counts", "sums")),
    ("divided_by_all", "Divide each class's sum by the size of that class.", ("sums / counts", "sums / len(ids)")),
    (
        "zero_means_unseen",
        "A class whose targets are 0 is treated as unseen. Go by the number of examples.",
        ("counts > 0", "sums != 0"),
    ),
    (
        "one_per_example",
        "You return a value for each example. Return one for each class.",
        (OVERALL, f"{OVERALL}[ids]"),
    ),
    (
        "classes_from_ids",
        "Your result ends at the largest id. Use `num_classes`: some classes may not occur.",
        (OVERALL, f"{OVERALL}[: {LARGEST_ID}]"),
    ),
]:
    encode.mistake(hint, name=name, edit=edit)
encode.variant()(variants.encode_by_loop)
encode.variant()(variants.encode_by_scattering)

lookup = hw.task(ref.embedding_lookup, forbid=[F.embedding])
lookup.example("a row used twice", torch.tensor([[1.0, 2], [3, 4], [5, 6]]), torch.tensor([2, 0, 2]))
lookup.cases(cases.embedding_lookup)
lookup.mistake(
    "You take the row before the right one. Ids count from 0.", name="ids_from_one", edit=("[ids]", "[ids - 1]")
)
lookup.mistake(
    "You return each row once, in the table's order. Return one for each id, in the ids' order.",
    name="rows_as_a_set",
    edit=("[ids]", "[ids.unique()]"),
)
lookup.mistake("A single id should still give shape (1, D).", name="squeezed", edit=("[ids]", "[ids].squeeze()"))
lookup.variant(name="one_hot_product", edit=("table[ids]", "torch.eye(len(table))[ids] @ table"))
lookup.variant(name="row_by_row", edit=("table[ids]", "torch.stack([table[i].double() for i in ids.tolist()])"))

backward = hw.task(
    ref.embedding_backward, points=2, forbid=[*AUTOGRAD, "embedding_backward", "embedding_dense_backward"]
)
backward.example("a row used twice", torch.tensor([[1.0, 2], [10, 20], [100, 200]]), torch.tensor([2, 0, 2]), 3)
backward.cases(cases.embedding_backward)
ADD = "gradient.index_add_(0, ids, grad_out)"
backward.mistake(
    "A repeated id keeps only one of its gradients. Indexing with a tensor writes each row once, even with +=.",
    name="not_accumulated",
    edit=(ADD, "for i, row in zip(ids, grad_out): gradient[i] = row"),
)
backward.mistake(
    "You average a repeated id's gradients. Every use adds its share.",
    name="averaged",
    edit=("ids, grad_out)", "ids, grad_out / ids.bincount()[ids, None])"),
)
backward.mistake(
    "You divide by the batch size. Any averaging is already in `grad_out`.",
    name="divided_by_batch",
    edit=("ids, grad_out)", "ids, grad_out / len(ids))"),
)
backward.mistake(
    "Your result ends at the largest id. Use `num_rows`: unused rows have a gradient of 0.",
    name="rows_from_ids",
    edit=("zeros(num_rows", f"zeros({LARGEST_ID}"),
)
backward.variant(
    name="one_hot_product", edit=(ADD, "gradient = torch.eye(num_rows)[ids].T.double() @ grad_out.double()")
)
backward.variant(name="row_by_row", edit=(ADD, "for i, row in zip(ids, grad_out): gradient[i] += row"))

neighbours = hw.task(ref.nearest_neighbours, points=2)
neighbours.example("direction counts, not distance", torch.tensor([[1.0, 0], [1, 1], [-1, 0], [12, 5]]), index=0, k=2)
neighbours.cases(cases.nearest_neighbours)
COSINE, OTHERS = "(directions * directions[index]).sum(1)", "order[order != index]"
FIRST_DROPPED = "When the table holds a copy of the row, the row itself can come back. Leave it out by its index."
AT_MINUS_ONE = "When another row is exactly opposite, the row itself can come back. A cosine can be as low as -1."
MASKED = "similarity.index_fill(0, torch.tensor(index), -1)"
for name, hint, edit in [
    ("includes_itself", "The row comes back as its own neighbour. Leave it out.", (OTHERS, "order")),
    ("first_dropped", FIRST_DROPPED, (OTHERS, "order[1:]")),
    ("last_dropped", FIRST_DROPPED, (OTHERS, "similarity.argsort(stable=True).flip(0)[1:]")),
    (
        "itself_set_to_zero",
        "Cosines can be negative, so a similarity of 0 does not keep the row itself out.",
        (OTHERS, "similarity.index_fill(0, torch.tensor(index), 0).argsort(descending=True)"),
    ),
    ("itself_ties_and_wins", AT_MINUS_ONE, (OTHERS, f"{MASKED}.argsort(descending=True, stable=True)")),
    ("itself_ties_from_behind", AT_MINUS_ONE, (OTHERS, f"{MASKED}.argsort(stable=True).flip(0)")),
    (
        "indices_shifted",
        "Taking the row out of the table renumbers the later ones. Return indices into the whole table.",
        (OTHERS, "(order - (order > index).long())[order != index]"),
    ),
    (
        "dot_product",
        "Long rows win, whatever their direction. Divide by the lengths.",
        (COSINE, "table @ table[index]"),
    ),
    ("euclidean", "You rank by distance. Rank by the cosine.", (COSINE, "-(table - table[index]).norm(dim=1)")),
    ("columns_normalised", "You scale the columns to length 1. Scale the rows.", ("dim=1", "dim=0")),
    ("absolute_cosine", "Opposite rows count as similar. Keep the cosine's sign.", (COSINE, f"{COSINE}.abs()")),
    ("farthest", "You return the least similar rows.", ("descending=True", "descending=False")),
    ("nearest_last", "You have the right rows, backwards. The most similar comes first.", ("[:k]", "[:k].flip(0)")),
    ("similarities", "You return the similarities. Return the rows' indices.", (OTHERS, f"similarity[{OTHERS}]")),
]:
    neighbours.mistake(hint, name=name, edit=edit)
neighbours.equivalent(f"{COSINE} -> {COSINE.replace('sum', 'mean')}", because="a common factor keeps the order")
neighbours.equivalent("stable=True -> stable=False", because="the order of ties is open")
neighbours.variant()(variants.neighbours_by_sorting)
neighbours.variant()(variants.neighbours_by_masking)

model = hw.task(ref.Recommender, points=3, probe=probes.ratings)
model.cases(cases.recommender)
USER, ITEM, RESULT = "self.users(user_ids)", "self.items(item_ids)", "ratings.squeeze(1)"
FROZEN = "Is something frozen, or detached on its way to the rating?"
for name, hint, edit in [
    ("no_activation", "Two linear layers in a row are one linear layer. What goes between?", ("torch.relu", "")),
    ("item_first", "The user's embedding comes first, then the item's.", (f"{USER}, {ITEM}", f"{ITEM}, {USER}")),
    ("column", "Your ratings are (N, 1), which would broadcast against targets (N,).", (RESULT, "ratings")),
    ("squeezed_too_far", "For one pair, you squeeze away the batch dimension too.", ("squeeze(1)", "squeeze()")),
    ("sigmoid_output", "A rating is not a probability. The output has no activation.", (RESULT, f"{RESULT}.sigmoid()")),
    ("relu_output", "Your ratings cannot be negative. The output has no activation.", (RESULT, f"{RESULT}.relu()")),
    ("narrow_hidden_layer", "Your hidden layer has `dim` inputs. It reads both embeddings.", ("2 * dim", "dim")),
    (
        "one_table",
        "No parameter of your model has the item table's shape. Items need their own table, kept as an attribute.",
        ("nn.Embedding(num_items, dim)", "self.users"),
    ),
    ("tables_detached", f"No gradient reaches either table. {FROZEN}", ("(features)", "(features.detach())")),
    ("users_detached", f"No gradient reaches the user table. {FROZEN}", (USER, f"{USER}.detach()")),
    ("items_detached", f"No gradient reaches the item table. {FROZEN}", (ITEM, f"{ITEM}.detach()")),
    (
        "interleaved",
        "The two embeddings' entries alternate in your features. All of the user's come first, then the item's.",
        ("(features)", "(features.unflatten(1, (2, -1)).mT.flatten(1))"),
    ),
    (
        "row_zero_as_padding",
        "Row 0 of each table gets no gradient, as with `padding_idx=0`. Id 0 is a user or an item like any other.",
        ("self.hidden =", "self.users.padding_idx = self.items.padding_idx = 0; self.hidden ="),
    ),
]:
    model.mistake(hint, name=name, edit=edit)
model.variant()(variants.SequentialRecommender)
model.variant(name="indexed_weights", edit=[(USER, "self.users.weight[user_ids]"), (RESULT, "ratings[:, 0].double()")])
