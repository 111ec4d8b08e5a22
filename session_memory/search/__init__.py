"""Finding the catalog's entries by words and by meaning. All that is stored here can be rebuilt from the journal.

`index` keeps the parts up to date: `words` knows which entries hold a term, and `vectors` what they mean, by the model
that `model` provides. `ranking` puts entries in order, from what `signals`, `neighbours` and `periods` tell it.
"""

import warnings

# Python warns when it compiles Whoosh's old source, and a user can do nothing about that.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=".*whoosh")
