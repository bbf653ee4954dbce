"""A saved model as a spaCy component: `nlp.add_pipe("weaklink", config={"model": FOLDER})`.

spaCy imports this module through its entry point whenever a pipeline is made, so it stays light.
"""

from collections.abc import Callable

from spacy.language import Language
from spacy.tokens import Doc

import weaklink


@Language.factory("weaklink", default_config={"spans_key": "weaklink"})
def make_component(nlp: Language, name: str, model: str, spans_key: str) -> Callable[[Doc], Doc]:
    """Load the model in the folder `model`.

    The component puts each mention in `doc.spans[spans_key]`, with the CUI as `kb_id_` and the
    semantic type as `label_`. `doc.cats` has each CUI's highest probability, leaving out what is
    denied or someone else's. The mentions themselves, with their context, are `doc._.weaklink`.
    """
    loaded = weaklink.load_model(model)
    Doc.set_extension("weaklink", default=None, force=True)

    def component(doc: Doc) -> Doc:
        mentions = doc._.weaklink = loaded.predict(doc.text)
        spans = (
            doc.char_span(at[0][0], at[-1][1], kind or "CONCEPT", cui, alignment_mode="expand")
            for _, at, cui, _, kind, _ in mentions
            if at
        )
        doc.spans[spans_key] = [span for span in spans if span is not None]
        for mention in mentions:
            if not mention.attributes.negated and mention.attributes.subject in (None, "patient"):
                doc.cats[mention.cui] = max(mention.probability, doc.cats.get(mention.cui, 0))
        return doc

    return component
