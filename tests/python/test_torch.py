"""The calls on tensors, and their place in autograd, torch.compile and autocast."""

from functools import partial

import numpy as np
import pytest
from support import OPS, by_loop, need, true_sum, wild

import tally

torch = need("torch")
Embedding = need("tally.torch").Embedding
gradcheck, gradgradcheck = torch.autograd.gradcheck, torch.autograd.gradgradcheck
DIFFERENTIABLE = OPS[:5]


def leaf(*shape, device, dtype=torch.float64):
    torch.manual_seed(sum(shape))
    return torch.randn(*shape, dtype=dtype, device=device).requires_grad_()


def check_both_orders(function, *inputs):
    assert gradcheck(function, inputs, nondet_tol=1e-12, fast_mode=True)
    assert gradgradcheck(function, inputs, nondet_tol=1e-12, fast_mode=True)


@pytest.fixture
def index(device):
    return torch.tensor([3, 0, 3, 1, 3, 0], device=device)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.int64])
def test_every_operation(device, index, op, dtype):
    values = torch.tensor(
        [[1, 5, 2], [2, 4, 2], [3, 3, 1], [4, 1, 1], [2, 1, 3], [6, 2, 2]], dtype=dtype, device=device
    )
    result = tally.scatter(values, index, 5, op=op)
    assert result.device == values.device
    plain = values.cpu().numpy() if dtype == torch.int64 else values.float().cpu().numpy()
    assert np.array_equal(result.double().cpu(), by_loop(plain, index.cpu(), 5, op))
    assert result.dtype == (
        torch.int64 if "arg" in op else torch.float64 if (op, dtype) == ("mean", torch.int64) else dtype
    )
    assert torch.equal(tally.gather(values, index), values[index])


def test_views_and_mixed_arguments(device, index):
    values = leaf(3, 6, 2, device=device, dtype=torch.complex128).detach().transpose(0, 1).conj()
    expected = values.new_zeros(4, 3, 2).index_add_(0, index, values)
    assert torch.allclose(tally.scatter(values, index.tolist()), expected)
    assert torch.allclose(tally.scatter(values.imag, index.cpu().numpy()), expected.imag)


@pytest.mark.parametrize("op", DIFFERENTIABLE)
def test_gradients(device, index, op):
    values, start = leaf(6, 2, device=device), leaf(5, 2, device=device)
    check_both_orders(lambda x: tally.scatter(x, index, op=op).nan_to_num(0, 0, 0), values)
    check_both_orders(lambda x, y: tally.scatter(x, index, op=op, out=y.clone()), values, start)
    check_both_orders(lambda x: tally.segment_reduce(x, [1, 3, 4, 5], op=op), values)
    check_both_orders(lambda x: tally.reduce(x.view(3, 2, 2), (0, 2), op=op), values)


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_gradients_of_gathers_and_plans(device, index, dtype):
    values, weights = leaf(6, 2, device=device, dtype=dtype), leaf(6, device=device)
    sources = torch.tensor([5, 5, 1, 0, 2, 1], device=device)
    check_both_orders(lambda x: tally.gather(x, index), values)
    check_both_orders(lambda x, w: tally.scatter(x, index, 4, sources=sources, weights=w), values, weights)
    check_both_orders(tally.Plan(index).scatter, values)


def test_gradients_at_zeros_ties_and_dropped_rows(device, index):
    values = torch.tensor([0.0, 0, 2, 0, 3, 0], dtype=torch.float64, device=device, requires_grad=True)
    check_both_orders(lambda x: tally.scatter(x, index, op="prod"), values)
    (ties,) = torch.autograd.grad(tally.scatter(values, index, op="max")[[0, 1, 3]].sum(), values)
    assert ties.tolist() == [0, 0.5, 0, 1, 1, 0.5]
    (dropped,) = torch.autograd.grad(tally.scatter(values, index, 2, check=False).sum(), values)
    assert dropped.tolist() == [0, 1, 0, 1, 0, 1]


def test_autograd_sees_a_change_in_place(device, index):
    weight, out = leaf(4, device=device), torch.ones(4, dtype=torch.float64, device=device)
    loss = (weight * out).sum()
    tally.scatter(out.new_ones(6), index, out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_opcheck(device, index):
    values, ops = leaf(6, 2, device=device), torch.ops.tally
    for operator, arguments in [
        (ops.scatter, (values, index, 4, "max", leaf(4, 2, device=device), False, None, None, None)),
        (ops.scatter, (values, index, None, "sum", None, True, None, index, leaf(6, device=device))),
        (ops.segment_reduce, (values, torch.tensor([0, 2, 6], device=device), "mean", False, False)),
        (ops.gather, (values, index, False, None)),
        (ops.reduce, (values.T, [1], "sum", False)),
        (ops.argsort, (index, True)),
    ]:
        assert set(torch.library.opcheck(operator.default, arguments).values()) == {"SUCCESS"}


def test_compile_as_one_graph(device, index):
    """Inductor takes half a minute to build for a CPU, and treats the operators as opaque."""
    plan = tally.Plan(index, 4)

    def model(x):
        sums = tally.scatter(tally.gather(x, index) * x, index, 4, exact=True) + plan.scatter(x)
        tally.scatter(x.sin(), index, out=sums, op="max")
        keys = x[:, 0].clone()
        tally.sort(keys)
        return tally.reduce(sums) + tally.segment_reduce(keys, index.new_tensor([0, 2]), op="mean")[0]

    values = leaf(6, 2, device=device)
    compiled = torch.compile(model, fullgraph=True, backend="inductor" if device == "cuda" else "aot_eager")
    found, expected = compiled(values), model(values)
    assert torch.allclose(found, expected)
    assert torch.allclose(*(torch.autograd.grad(result, values)[0] for result in (found, expected)))


def test_deterministic_mode_is_exact_in_both_passes(device, deterministic):
    terms = wild(np.random.default_rng(1), 5000, "f4")
    values, zeros = torch.from_numpy(terms).to(device), torch.zeros(5000, dtype=torch.int64, device=device)
    assert tally.scatter(values, zeros, 1).item() == true_sum(terms)
    table = torch.ones(1, device=device, requires_grad=True)
    tally.gather(table, zeros).backward(values)
    assert table.grad.item() == true_sum(terms)


def test_autocast_adds_in_float32(device):
    ones = torch.ones(4096, 2, device=device, requires_grad=True)
    index, weights = torch.zeros(4096, dtype=torch.int64, device=device), torch.full((4096,), 0.5, device=device)
    with torch.autocast(device, torch.bfloat16):
        halves = ones @ torch.eye(2, device=device)
        sums = tally.scatter(halves, index, 1)
        weighted = tally.scatter(halves, index, 1, sources=index, weights=weights)
        wider = tally.scatter(halves, index, out=torch.ones(1, 2, device=device))
    assert [(result.dtype, result[0, 0].item()) for result in (sums, weighted, wider)] == [
        (torch.bfloat16, 4096),
        (torch.float32, 2048),
        (torch.float32, 4097),
    ]
    (sums + wider).sum().backward()
    assert (ones.grad == 2).all()


@pytest.mark.parametrize("padding", [None, 3])
def test_embedding(device, index, padding):
    theirs, ours = (kind(5, 3, padding_idx=padding, device=device) for kind in (torch.nn.Embedding, Embedding))
    ours.load_state_dict(theirs.state_dict())
    results = [module(index.view(2, 3)) for module in (theirs, ours)]
    assert torch.equal(*results)
    sum((result + 1).square().sum() for result in results).backward()
    assert torch.allclose(ours.weight.grad, theirs.weight.grad)


def test_sorts(device):
    keys, rows = torch.randint(99, (5000,), device=device).float(), torch.randn(5000, 3, device=device).half()
    expected, order = keys.sort(stable=True, descending=True)
    assert torch.equal(tally.argsort(keys, descending=True), order)
    moved = rows.clone()
    tally.sort(keys, moved, stable=True, descending=True)
    assert torch.equal(keys, expected)
    assert torch.equal(moved, rows[order])


def test_bad_input(device, index):
    values = leaf(6, device=device)
    for checked in (values, values.detach()):
        with pytest.raises(IndexError, match=r"index\[0\] is 3"):
            tally.scatter(checked, index, 2, check=True if device == "cuda" else None)
    for error, message, call in [
        (TypeError, "float64", partial(tally.scatter, values, values.detach())),
        (TypeError, "sparse", partial(tally.reduce, values.detach().to_sparse())),
        (TypeError, "ndarray", partial(tally.scatter, values, index, out=np.zeros(4))),
        (ValueError, "meta", partial(tally.scatter, values, index.to("meta"))),
        (ValueError, "is 9; offsets", partial(tally.segment_reduce, values, [0, 9], check=True)),
        (ValueError, "-1", partial(tally.scatter, values, index, -1)),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("call", [partial(tally.scatter, index=[1, 0, 1], bins=2), tally.reduce])
def test_a_forward_derivative_is_refused_and_not_zero(call):
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jvp(call, (torch.ones(3),), (torch.ones(3),))
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jacfwd(call)(torch.ones(3))
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jacfwd(lambda x: torch.func.grad(lambda y: call(x).sum() * y)(torch.ones(())))(torch.ones(3))


@pytest.mark.parametrize("op", ["mean", "max"])
def test_a_float16_gradient_is_shared_among_any_number_of_rows(device, op):
    values = torch.ones(2**17 + 1, dtype=torch.float16, device=device, requires_grad=True)
    result = tally.scatter(values, torch.arange(2**17 + 1, device=device) // 2**17, op=op)
    result.backward(torch.full_like(result, 1024))
    assert values.grad[[0, -1]].tolist() == [2**-7, 1024]


def test_a_zero_outweighs_an_overflow_in_a_products_gradient():
    values = torch.tensor([0, 1e30, 1e30], requires_grad=True)
    tally.reduce(values, op="prod").backward()
    assert values.grad.tolist() == [float("inf"), 0, 0]


def test_neither_a_mask_nor_a_sign_is_lost_between_libraries():
    values, index = torch.tensor([1.0, 2]), torch.tensor([0, 1])
    with pytest.raises(TypeError, match="masked"):
        tally.scatter(values, index, sources=index, weights=np.ma.array([1.0, 9], mask=[0, 1]))
    negated = (values * 1j).conj().imag
    assert tally.scatter(values.numpy(), index, sources=index, weights=negated).tolist() == [-1, -4]


def test_a_plan_from_inference_mode_has_gradients():
    with torch.inference_mode():
        plan = tally.Plan(torch.tensor([1, 1]))
    values = torch.ones(2, requires_grad=True)
    plan.scatter(values, out=torch.zeros(2)).backward(torch.tensor([3.0, 5]))
    assert values.grad.tolist() == [5, 5]


def test_a_recorded_sort_keeps_rows_whole():
    rows = torch.tensor([[3.0, 30], [1, 10], [2, 20]], requires_grad=True)
    keys = torch.tensor([3, 1, 2])
    with pytest.raises(ValueError, match="leaf"):
        tally.sort(keys, rows)
    assert keys.tolist() == [3, 1, 2]
    rows = rows.clone()
    tally.sort(rows[:, 0], rows)
    assert rows.tolist() == [[1, 10], [2, 20], [3, 30]]


def test_no_argument_is_rounded_on_its_way_in():
    index = np.array([1, 0, 1], ">i4")[::-1]
    with pytest.raises(TypeError, match="float32, which does not hold int64"):
        tally.scatter(torch.tensor([2**24 + 1, 2, -(2**24)]), index, out=torch.zeros(2), exact=True)
    sums = tally.scatter(torch.ones(2, dtype=torch.float64), index, sources=index, weights=[0, 0.1, 0.3])
    assert sums.tolist() == [0.1, 0.3]


def test_the_result_of_a_reduction_can_be_changed():
    values = torch.ones(3, 1, 1, 1, 1, 1, requires_grad=True)
    tally.reduce(values, 0).mul_(2).sum().backward()
    assert values.grad.flatten().tolist() == [2, 2, 2]
