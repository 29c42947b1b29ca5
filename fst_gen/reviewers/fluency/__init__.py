"""The fluency reviewer: an n-gram model that ranks an author's wordings, as in Nitrogen.

A `ranker` holds a back-off model, which is read from a file or which `learning` estimates. One that
learnt from records also has `record_weights`: how the wording depends on the record.
"""
