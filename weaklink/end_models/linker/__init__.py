"""`linker`: finds mentions and links them, also to concepts that no label had."""

from weaklink.end_models.linker.model import Linker

__all__ = ["Linker"]
