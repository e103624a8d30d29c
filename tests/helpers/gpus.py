"""This helper makes torch describe GPUs that are not there. Nothing can be computed on them."""

import torch

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


def pretend_gpus(monkeypatch, count=1, name="NVIDIA L4", capability=(8, 9), driver_works=True):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    for function, value in {
        "is_available": driver_works,
        "device_count": count,
        "get_device_name": name,
        "get_device_capability": capability,
        "get_arch_list": CUDA_13 if driver_works else [],
    }.items():
        monkeypatch.setattr(torch.cuda, function, lambda *_, value=value: value)
