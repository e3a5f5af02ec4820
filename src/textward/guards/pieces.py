"""The words that WDR leaves out and that smoothing masks."""

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

PIECE = regex.compile(rf"([{_UNSPACED}]\p{{M}}*+|[^\s{_UNSPACED}]++)")
"""What white space separates, as in the papers; or one character of a script that is written without spaces."""
