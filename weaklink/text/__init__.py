"""Documents and what can be said of them: tokens, sentences, spans, votes and mentions."""
