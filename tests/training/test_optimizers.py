import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from neonate import devices
from neonate.tasks.edges import Edges
from neonate.training.optimizers import Muon, orthogonalize


@given(st.integers(2, 24), st.integers(2, 24))
def test_orthogonalizing_keeps_the_directions_and_evens_their_lengths(rows, columns):
    matrix = torch.randn(rows, columns, generator=torch.Generator().manual_seed(0))
    left, lengths, right = torch.linalg.svd(matrix / matrix.norm(), full_matrices=False)
    result = left.T @ orthogonalize(matrix / matrix.norm()) @ right.T
    torch.testing.assert_close(result, result.diag().diag(), atol=1e-3, rtol=0)
    assert ((result.diag() - 1).abs() < 0.35)[lengths > 0.03].all()


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_muon_descends_and_holds_the_norm(layout):
    start, target = torch.randn(2, 8, 4, 3, 3, generator=torch.Generator().manual_seed(0))
    weight = start.clone(memory_format=layout).requires_grad_()
    optimizer = Muon([weight], torch.tensor(0.05), 0.6, torch.float32)
    for _ in range(80):
        weight.grad = -target
        optimizer.step()
    assert weight.norm().item() == pytest.approx(start.norm().item())
    assert torch.cosine_similarity(weight.flatten(), target.flatten(), 0) > 0.9


def test_bf16_is_used_only_where_the_hardware_has_it(monkeypatch):
    for present in (True, False):
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda present=present: present)
        assert devices.has_bf16(torch.device("cpu")) == present
    assert not devices.has_bf16(torch.device("mps"))


@pytest.mark.parametrize(
    ("columns", "expected"), [([4], 1), ([5], 1), ([6], 0), ([4, 9], 2 / 3), ([], 0)]
)
def test_the_boundary_score_forgives_one_pixel(columns, expected):
    true, logits = torch.zeros(1, 1, 12, 12), torch.full((1, 1, 12, 12), -9.0)
    true[..., 4], logits[..., columns] = 1, 9
    assert Edges().score(Edges().tallies(logits, true)[0].tolist()) == pytest.approx(expected)
