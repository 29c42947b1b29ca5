"""The fluency reviewer: an n-gram model that ranks an author's wordings, as in Nitrogen.

A `ranker` holds a `backoff` model, which `learning` estimates or `arpa` reads. One that learnt
from records also has `record_weights`: how the wording depends on the record.
"""
