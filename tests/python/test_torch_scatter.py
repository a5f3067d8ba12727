"""tally.torch_scatter beside loops over the elements."""

import math

import numpy as np
import pytest
from support import need

torch = need("torch")
ts = need("tally.torch_scatter")

REDUCE = {"sum": sum, "mul": math.prod, "mean": lambda terms: sum(terms) / len(terms), "min": min, "max": max}
SHAPE = (2, 5, 3)
INDEX_SHAPES = [(1, (5,)), (0, (2,)), (-1, (3,)), (1, (2, 5)), (1, (1, 5, 3)), (0, SHAPE), (-1, SHAPE), (2, (2, 1, 3))]


def by_loop(src, index, dim, bins, reduce, empty=0):
    """The results, and the first position of each."""
    src, index = src.detach().cpu().movedim(dim, -1), ts.utils.broadcast(index, src, dim).cpu().movedim(dim, -1)
    out = torch.full((*src.shape[:-1], bins), empty, dtype=torch.float64)
    where = torch.full(out.shape, src.shape[-1])
    for *line, number in np.ndindex(out.shape):
        terms = {i: x for i, x in enumerate(src[tuple(line)].tolist()) if index[(*line, i)] == number}
        if terms:
            out[(*line, number)] = result = reduce(list(terms.values()))
            where[(*line, number)] = next((i for i, x in terms.items() if x == result), -1)
    return out.movedim(-1, dim), where.movedim(-1, dim)


def data(device, index_shape):
    torch.manual_seed(1)
    return torch.randn(SHAPE, dtype=torch.float64).to(device), torch.randint(3, index_shape).to(device)


def assert_matches(found, expected, reduce):
    if reduce in ("min", "max"):
        found, where = found
        assert torch.equal(where.cpu(), expected[1])
    assert found.is_contiguous()
    assert torch.allclose(found.cpu(), expected[0])


@pytest.mark.parametrize("reduce", REDUCE)
@pytest.mark.parametrize(("dim", "index_shape"), INDEX_SHAPES)
def test_scatter(device, reduce, dim, index_shape):
    src, index = data(device, index_shape)
    expected = by_loop(src, index, dim, 4, REDUCE[reduce], empty=int(reduce == "mul"))
    function = getattr(ts, f"scatter_{reduce}")
    assert_matches(function(src, index, dim, dim_size=4), expected, reduce)
    assert_matches(function(src, ts.utils.broadcast(index, src, dim), dim, dim_size=4), expected, reduce)
    assert ts.scatter(src, index, dim, reduce=reduce).size(dim) == index.max() + 1
    assert torch.autograd.gradcheck(ts.scatter, (src.requires_grad_(), index, dim, None, 4, reduce), fast_mode=True)


@pytest.mark.parametrize("reduce", ["sum", "mean", "min", "max"])
@pytest.mark.parametrize("index_shape", [(2,), (1, 5), (2, 5), SHAPE])
def test_segments_and_gathers(device, reduce, index_shape):
    src, index = data(device, index_shape)
    index, dim = index.sort().values, len(index_shape) - 1
    indptr = torch.searchsorted(index, torch.arange(5, device=device).expand(*index_shape[:-1], 5).contiguous())
    expected = by_loop(src, index.view(*index_shape, *[1] * (2 - dim)), dim, 4, REDUCE[reduce])
    assert_matches(getattr(ts, f"segment_{reduce}_coo")(src, index, dim_size=4), expected, reduce)
    assert_matches(getattr(ts, f"segment_{reduce}_csr")(src, indptr), expected, reduce)

    results = expected[0].to(device).requires_grad_()
    spread = results.gather(dim, ts.utils.broadcast(index, src, dim))
    assert torch.equal(ts.gather_coo(results, index), spread)
    assert torch.equal(ts.gather_csr(results, indptr), spread)
    assert torch.autograd.gradcheck(ts.segment_csr, (src.requires_grad_(), indptr, None, reduce), fast_mode=True)
    assert torch.autograd.gradcheck(ts.gather_csr, (results, indptr), fast_mode=True)


@pytest.mark.parametrize(
    ("reduce", "expected"),
    [("sum", [4, 3, 9]), ("mul", [3, 3, 24]), ("mean", [4, 3, 4]), ("min", [1, 3, 2]), ("max", [3, 3, 4])],
)
@pytest.mark.parametrize("dtype", [torch.int16, torch.int64])
def test_out_takes_part(device, reduce, expected, dtype):
    src, index = torch.tensor([2, 1, 4], dtype=dtype, device=device), torch.tensor([2, 0, 2], device=device)
    out = torch.full_like(src, 3)
    assert ts.scatter(src, index, out=out, reduce=reduce) is out
    assert out.tolist() == expected
    assert ts.scatter(src, index, reduce=reduce).dtype == dtype


def test_csr_overwrites_out_and_skips_what_no_range_holds(device):
    src, indptr = torch.tensor([9, -1, -2, 5, 9], device=device), torch.tensor([1, 3, 3, 4], device=device)
    assert ts.segment_csr(src, indptr, torch.full_like(src[:3], 7), "mean").tolist() == [-1, 0, 5]
    assert ts.gather_csr(src[1:4], indptr, torch.full_like(src, 7)).tolist() == [7, -1, -1, 5, 7]


@pytest.mark.parametrize("reduce", ["sum", "mean", "min", "max"])
def test_empty_tensors(device, reduce):
    src, none = torch.zeros(0, 3, device=device, requires_grad=True), torch.zeros(0, dtype=torch.long, device=device)
    results = [
        ts.scatter(src, none, 0, dim_size=2, reduce=reduce),
        ts.segment_csr(src, none.new_zeros(3), None, reduce),
    ]
    assert [result.tolist() for result in results] == [[[0, 0, 0]] * 2] * 2
    for result in (ts.segment_coo(src, none, reduce=reduce), ts.gather_coo(src, none), ts.gather_csr(src, none)):
        assert torch.autograd.grad(result.sum(), src)[0].shape == result.shape == (0, 3)


@pytest.mark.parametrize(("dim", "index_shape"), INDEX_SHAPES[::3])
def test_composites(device, dim, index_shape):
    src, index = data(device, index_shape)
    log_sums = by_loop(src, index, dim, 4, lambda terms: math.log(sum(map(math.exp, terms))))[0].to(device)
    deviations = by_loop(src, index, dim, 4, lambda terms: np.std(terms, ddof=int(len(terms) > 1)))[0].to(device)
    log_softmax = src - log_sums.gather(dim, ts.utils.broadcast(index, src, dim))
    for function, expected in [
        (ts.scatter_logsumexp, log_sums),
        (ts.scatter_std, deviations),
        (ts.scatter_log_softmax, log_softmax),
        (ts.scatter_softmax, log_softmax.exp()),
    ]:
        assert torch.allclose(function(src, index, dim, dim_size=4), expected)
        leaf = src.clone().requires_grad_()
        assert torch.autograd.gradcheck(function, (leaf, index, dim), fast_mode=True, nondet_tol=1e-12)
    assert torch.allclose(ts.scatter_softmax(src + 1000, index, dim), log_softmax.exp())


@pytest.mark.parametrize("name", [name for name in ts.__all__ if name != "utils"])
def test_torchscript(device, name):
    src, index = data(device, (2, 5))
    arguments = (src, index, 1) if name.startswith("scatter") else (src, index.sort().values)
    if name.endswith("csr"):
        arguments = (src, torch.tensor([[0, 1, 1, 2, 4, 5]], device=device))
    torch.testing.assert_close(torch.jit.script(getattr(ts, name))(*arguments), getattr(ts, name)(*arguments))


def test_compile(device):
    def model(src, index):
        return ts.scatter_max(ts.scatter_softmax(src, index, 1, 3), index, 1, dim_size=3)

    src, index = data(device, (5,))
    torch.testing.assert_close(torch.compile(model, fullgraph=True, backend="eager")(src, index), model(src, index))


@pytest.mark.parametrize("name", ["scatter_sum", "scatter_max"])
def test_the_bins_may_depend_on_the_data_in_a_graph(name):
    class Model(torch.nn.Module):
        def forward(self, src, index):
            return getattr(ts, name)(src, index, 0), getattr(ts, name)(src, index, 0, dim_size=index.max() + 2)

    src, index, other = torch.randn(4, 2), torch.tensor([0, 1, 0, 2]), torch.tensor([5, 1, 0, 1])
    for strict in (False, True):
        exported = torch.export.export(Model(), (src, index), strict=strict).module()
        torch.testing.assert_close(exported(src, other), Model()(src, other))


def test_float16_outgrows_no_intermediate(device):
    index = torch.zeros(70_001, dtype=torch.int64, device=device)
    index[-1] = 1
    src = (torch.arange(70_001, device=device) % 2 * 400).half()
    for function in (ts.scatter_std, ts.scatter_logsumexp, ts.scatter_softmax, ts.scatter_log_softmax):
        torch.testing.assert_close(function(src, index), function(src.double(), index).half())
    assert ts.scatter_mean(src, index, out=src.new_zeros(2)).tolist() == [200, 0]


def test_large_integers_have_a_deviation():
    assert ts.scatter_std(torch.tensor([10**8, 10**8 + 2]), torch.tensor([0, 0]), unbiased=False).tolist() == [1]


def test_out_keeps_fractions():
    src, index = torch.tensor([1, 2]), torch.tensor([0, 0])
    assert ts.scatter_mean(src, index, out=torch.zeros(1).double()).tolist() == [1.5]
    for function, by in [(ts.scatter_max, index), (ts.segment_sum_csr, torch.tensor([0, 2]))]:
        with pytest.raises(TypeError, match="int64"):
            function(src / 3, by, out=torch.zeros(1).long())


def test_gradients_keep_only_what_they_read():
    leaf, index = torch.tensor([2.0, 3.0], requires_grad=True), torch.tensor([0, 0])
    src = leaf.clone()
    total = ts.scatter_max(src, index)[0] + ts.scatter_mul(leaf, index).mul_(2)
    src.zero_()
    total.backward()
    assert leaf.grad.tolist() == [6, 5]


def test_bad_input():
    src, index = data("cpu", (2, 5))
    for error, message, call in [
        (IndexError, "is 2, which is out of range for 2", lambda: ts.scatter(src, index, 1, dim_size=2)),
        (IndexError, "dim 3", lambda: ts.scatter(src, index, 3)),
        (ValueError, r"\[1, 4, 1\]", lambda: ts.scatter(src, index[0, :4], 1)),
        (ValueError, r"\[2, 3, 1\]", lambda: ts.scatter(src, index, 1, torch.zeros(2, 3, 1))),
        (TypeError, "float32", lambda: ts.scatter(src, index / 2, 1)),
        (ValueError, "floating-point", lambda: ts.scatter_std(src * 1j, index, 1)),
        (ValueError, "'total'", lambda: ts.scatter(src, index, reduce="total")),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_an_index_of_bytes_reaches_256_bins():
    assert ts.scatter_sum(torch.ones(2, 256), torch.arange(256).byte()).tolist() == [[1] * 256] * 2


def test_a_nan_in_out_stays():
    largest, where = ts.scatter_max(torch.ones(2), torch.arange(2), out=torch.tensor([math.nan, 0]))
    assert (largest.isnan().tolist(), where.tolist()) == ([True, False], [2, 1])


def test_offsets_cannot_reach_another_batch():
    with pytest.raises(ValueError, match="holds 5"):
        ts.segment_csr(torch.ones(2, 3), torch.tensor([[0, 5], [2, 3]]))
    unchecked = torch.jit.script(ts.segment_csr)
    assert unchecked(torch.ones(2, 3), torch.tensor([[0, 5], [2, 3]])).tolist() == [[3], [1]]
    with pytest.raises(ValueError, match="holds 1"):
        ts.gather_csr(torch.ones(3), torch.tensor([0, 3, 1, 4]))
    with pytest.raises(TypeError, match="float32"):
        ts.gather_csr(torch.ones(1), torch.tensor([0, 2.5]))
