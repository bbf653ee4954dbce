"""The settings of each end model, as they stand under `end_models` in a config."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, model_validator


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Widths = Annotated[tuple[PositiveInt, ...], BeforeValidator(_listed), Field(min_length=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]


class Settings(BaseModel):
    """What all end models share."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    #: The settings that may change without training again.
    AT_PREDICTION: ClassVar[set[str]] = {"threshold"}

    threshold: float = Field(
        0.3, gt=0, lt=1, description="A prediction is accepted from this probability."
    )
    labels: str = Field(
        "label-model",
        pattern="^(label-model|majority-vote|union|lf:.+)$",
        description="The teacher: label-model, majority-vote, union or lf:NAME.",
    )
    gold: Names = Field((), description="Annotations of notes of the corpus, to learn from too.")
    gold_types: Names = Field((), description="The classes of that gold to use, such as `Disease`.")
    gold_only: bool = Field(False, description="Whether to learn from the gold alone.")
    names: bool = Field(True, description="Whether the vocabulary's names are training material.")
    epochs: PositiveInt = Field(10, description="The most passes, each over up to 2 million words.")
    patience: PositiveInt = Field(2, description="Stop after this many passes without a gain.")
    held_out: float = Field(0.1, ge=0, le=0.5, description="The share of patients to stop on.")
    seed: int = Field(0, ge=0, description="Fixes the split, the batches and the first weights.")

    @model_validator(mode="after")
    def _gold_is_named(self) -> Self:
        if self.gold_only and not self.gold:
            raise ValueError("`gold_only` needs `gold`")
        return self

    def of_training(self) -> dict[str, Any]:
        """Return the settings that the weights depend on."""
        return self.model_dump(mode="json", exclude=self.AT_PREDICTION)


class NetworkSettings(Settings):
    """What the Keras models share."""

    batch_size: PositiveInt = Field(128, description="Sentences in a step.")
    learning_rate: float = Field(0.003, gt=0, description="Adam's step size.")
    embedding_rate: float = Field(0.1, gt=0, description="Adagrad's, for the words' weights.")


class ClassifierSettings(Settings):
    """What the sentence classifiers share."""

    concepts: PositiveInt = Field(2000, description="How many of the commonest CUIs to cover.")
    phrases: bool = Field(True, description="Whether a known name is one word, in any form.")
    hash_bits: int = Field(24, ge=4, le=26, description="Words are hashed to this many bits.")
    features: PositiveInt = Field(50_000, description="How many of those hashes get weights.")


class LogRegSettings(ClassifierSettings):
    """`logreg`: a logistic regression on word counts for each CUI."""

    penalty: float = Field(2e-4, gt=0, description="The strength of the L1 penalty.")


class MLPSettings(ClassifierSettings, NetworkSettings):
    """`mlp`: dense layers over a sentence's hashed words."""

    layers: Widths = Field((256,), description="The width of each ReLU layer.")
    dropout: Annotated[tuple[Rate, ...], BeforeValidator(_listed)] = Field(
        (0.1,), min_length=1, description="The rate after each layer. The last one repeats."
    )


class CNNSettings(ClassifierSettings, NetworkSettings):
    """`cnn`: convolutions over a sentence's word embeddings."""

    embedding: PositiveInt = Field(64, description="The width of a word's embedding.")
    filters: Widths = Field((256,), description="The filters of each convolution.")
    kernel: PositiveInt = Field(3, description="How many words a filter reads.")
    dropout: Rate = Field(0.1, description="The rate before the output layer.")
    learning_rate: float = Field(0.005, gt=0, description="Adam's step size.")
    embedding_rate: float = Field(0.5, gt=0, description="Adagrad's, for the words' weights.")
    pooling: Literal["max", "flatten"] = Field(
        "max", description="Keep each filter's maximum, or its value at every position."
    )
    length: PositiveInt = Field(64, description="With `flatten`, the tokens read of a sentence.")


Variant = Literal["STR", "1NN", "CLF", "STR_1NN", "STR_CLF", "validated"]


class LinkerSettings(NetworkSettings):
    """`linker`: a span tagger, then a string and a contextual matcher, then a validator."""

    AT_PREDICTION: ClassVar[set[str]] = {"threshold", "variant"}

    variant: Variant = Field("validated", description="Which matchers choose a span's CUI.")
    encoder: str = Field("cnn", description="`cnn`, or a Hugging Face model's name or folder.")
    width: PositiveInt = Field(64, description="The width of the tagger's convolutions.")
    depth: PositiveInt = Field(3, description="How many convolutions it has.")
    longest: int = Field(8, ge=1, le=32, description="The most tokens in a span.")
    unlabeled_weight: float = Field(
        0.5, gt=0, le=1, description="How much text that no LF labelled counts as no mention."
    )
    hidden_names: Rate = Field(
        0.5, description="The share of names hidden from the tagger in a step of training."
    )
    concepts: PositiveInt = Field(
        30_000, description="How many CUIs the contextual matcher covers. Strings reach the rest."
    )
    similarity: float = Field(0.6, gt=0, le=1, description="The least SimString cosine.")
    embed_vocabulary: bool = Field(
        False, description="Whether to copy the vocabulary, which may be licensed, into the model."
    )
    embedding_rate: float = Field(0.05, gt=0, description="Adagrad's, for the words' weights.")
    batch_size: PositiveInt = Field(64, description="Sentences in a step.")
