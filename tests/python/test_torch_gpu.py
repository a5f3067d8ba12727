"""What only a GPU has: streams, graphs, PyTorch's allocator, and arrays of other libraries."""

import pytest
from support import need

import tally

torch = need("torch")
pytestmark = pytest.mark.skipif(len(tally.backends()) < 2, reason="this build is for the CPU")


@pytest.fixture
def problem():
    index = torch.randint(5000, (400_000,), device="cuda")
    values = torch.randint(9, (400_000, 64), device="cuda").float()
    return values, index, values.new_zeros(5000, 64).index_add_(0, index, values)


def test_work_follows_the_current_stream(problem):
    values, index, expected = problem
    tally.scatter(values, index, 5000)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        tally.scatter(values, index, 5000)
        late = torch.zeros_like(values)
        torch.cuda._sleep(200_000_000)
        late.copy_(values)
        result = tally.scatter(late, index, 5000)
        assert not torch.cuda.current_stream().query()
        assert torch.equal(result, expected)


@pytest.mark.parametrize("exact", [False, True])
def test_a_graph_holds_both_passes(problem, exact):
    values, index, expected = problem
    values.requires_grad_()

    def step():
        sums = tally.scatter(values, index, 5000, exact=exact)
        return sums.detach(), torch.autograd.grad(sums, values, sums)[0], tally.argsort(index)

    warm = torch.cuda.Stream()
    warm.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(warm):
        step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        sums, gradient, order = step()
    values.detach().mul_(2)
    graph.replay()
    assert torch.equal(sums, 2 * expected)
    assert torch.equal(gradient, 2 * expected[index])
    assert torch.equal(order, index.argsort(stable=True))


def test_the_workspace_is_pytorchs(problem):
    values, index, out = problem
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    tally.scatter(values, index, out=out, exact=True)
    assert torch.cuda.max_memory_allocated() > before == torch.cuda.memory_allocated()


def test_a_bad_index_stays_inside_the_output():
    around = torch.zeros(6, device="cuda")
    tally.scatter(torch.ones(3, device="cuda"), [-1, 1, 2], out=around[2:4])
    assert around.tolist() == [0, 0, 0, 1, 0, 0]
    with pytest.raises(ValueError, match="index is on cpu"):
        tally.scatter(around, torch.zeros(6, dtype=torch.int64))


def test_cupy(problem):
    cupy = pytest.importorskip("cupy")
    values, index, expected = map(cupy.from_dlpack, problem)
    result = tally.scatter(values, index)
    assert isinstance(result, cupy.ndarray)
    assert (result == expected).all()
    assert (tally.gather(values[::-1], index) == values[::-1][index]).all()
