import torch
from torch import nn

from petid.training.recipes.catdog.student import recentre_norms


def test_recentred_norms_train_from_the_function_that_they_served():
    torch.manual_seed(0)
    network = nn.Sequential(nn.BatchNorm2d(3), nn.ReLU(), nn.Conv2d(3, 4, 1), nn.BatchNorm2d(4))
    batch, other = 2 + 3 * torch.randn(2, 16, 3, 16, 16)
    served = network.eval()(batch), network(other)
    recentre_norms(network, lambda: network(batch))
    assert torch.allclose(network(other), served[1], atol=1e-4)
    assert torch.allclose(network.train()(batch), served[0], atol=1e-2)
