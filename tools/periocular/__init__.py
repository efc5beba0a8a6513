"""The one-shot periocular study: how well each layer of a stock network tells eyes apart."""
