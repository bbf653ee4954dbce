"""Loading a Hugging Face encoder, without running its code or unpickling its weights."""

from typing import Any

from weaklink.errors import ConfigError


def load_encoder(name: str) -> tuple[Any, Any]:
    """Return the tokenizer and the model with this name, or in this folder, ready to encode.

    A name that is not cached is downloaded. No text is sent.
    """
    try:
        import torch
        import transformers
    except ImportError:
        raise ConfigError(
            f"`encoder: {name}` needs an extra. In weaklink's folder, run "
            '`pip install ".[transformers]"`.'
        ) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model: Any = transformers.AutoModel.from_pretrained(
            name, trust_remote_code=False, use_safetensors=True, dtype=torch.float32
        )
    except (OSError, ValueError) as error:
        raise ConfigError(
            f"`encoder: {name}` does not load: {str(error).splitlines()[0]} "
            "Name a Hugging Face model, or a folder, with safetensors weights."
        ) from None
    return tokenizer, model.to("cuda" if torch.cuda.is_available() else "cpu").eval()
