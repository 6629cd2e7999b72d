"""Deep Verification Learning: one network takes both faces, and learns the answer directly."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dvl.methods.model import Arrays, Description, Model
from dvl.methods.topologies import verification_network
from dvl.methods.trained_network import TrainedNetwork
from dvl.nn import Array

if TYPE_CHECKING:  # a program that only scores need not import the training
    from dvl.methods.task import Task
    from dvl.training.progress import Progress


@dataclass(eq=False)
class VerificationModel(Model):
    topology = "verification"
    trained: TrainedNetwork

    def _score(self, faces: Array, pairs: Array, modes: int) -> Array:
        return self.trained.log_odds(faces, pairs, modes, self.device)

    def _pack(self) -> tuple[Description, Arrays]:
        return self.trained.pack()

    @classmethod
    def _unpack(cls, description: Description, arrays: Arrays) -> dict[str, Any]:
        return {"trained": TrainedNetwork.unpack(description, arrays)}


def train_verification(task: Task) -> tuple[Model, dict[str, Progress]]:
    network = verification_network(task.hidden)
    trained, progress = task.train(network, task.faces, task.pair_stage("verification"))
    return VerificationModel(trained, device=task.device), {"verification": progress}
