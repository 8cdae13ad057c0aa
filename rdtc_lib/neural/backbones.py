"""The CNN of Algorithm 1: from (n, height, width, 3) bytes to feature vectors."""

import torch
from torch import Tensor, nn

SMALL_CNN = "small-cnn"
DEFAULT_BACKBONE = "vit_small_patch14_dinov2.lvd142m"


class Backbone(nn.Module):
    """`"small-cnn"` or any timm model, with the pixel scaling that its weights expect."""

    mean: Tensor
    std: Tensor

    def __init__(self, name: str = SMALL_CNN, size: int = 64, pretrained: bool = True) -> None:
        super().__init__()
        self.name, self.size = name, size
        mean, std = (0.5, 0.5, 0.5), (0.25, 0.25, 0.25)
        if name == SMALL_CNN:
            self.network, self.pretrained = small_cnn(), False
        else:
            self.network, self.pretrained = _timm_model(name, size, pretrained), pretrained
            config: dict = self.network.pretrained_cfg  # type: ignore[assignment]
            mean, std = config["mean"], config["std"]
        self.register_buffer("mean", 255 * torch.tensor(mean).view(3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(std).view(3, 1, 1))
        with torch.no_grad():
            self.n_features = self.eval()(torch.zeros(1, size, size, 3)).shape[1]

    def forward(self, images: Tensor) -> Tensor:
        return self.network((images.permute(0, 3, 1, 2) - self.mean) / self.std)


def small_cnn() -> nn.Module:
    """Small enough to train from scratch on a laptop while you watch."""

    def block(n_in: int, n_out: int, kernel: int, stride: int) -> nn.Module:
        convolution = nn.Conv2d(n_in, n_out, kernel, stride, (kernel - 1) // 2, bias=False)
        return nn.Sequential(convolution, nn.BatchNorm2d(n_out), nn.ReLU(inplace=True))

    return nn.Sequential(
        block(3, 16, 4, 2),
        block(16, 32, 3, 2),
        block(32, 64, 3, 2),
        block(64, 128, 1, 1),
        nn.AdaptiveMaxPool2d(1),
        nn.Flatten(),
    )


def _timm_model(name: str, size: int, pretrained: bool) -> nn.Module:
    import timm  # takes seconds, and most lessons never need it

    if not timm.is_model(name):
        raise ValueError(f"{name!r} is neither {SMALL_CNN!r} nor the name of a timm model.")
    model = timm.create_model(name, pretrained=pretrained, num_classes=0)
    if hasattr(model, "set_input_size"):  # transformers fix their number of patches
        model.set_input_size(img_size=(size, size))
    return model
