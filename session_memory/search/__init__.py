"""Finding the catalog's entries by words and by meaning. All that is stored here can be rebuilt from the journal.

`index` keeps the parts up to date: `words` knows which entries hold a term, and `vectors` what they mean, by the model
that `model` provides. `match` reads a query and picks candidates, `features` weighs them, and `ranking` puts them in
order, with `talk` in its place among the records. `similar` finds what a new entry may replace or finish.
The vectors are kept by `built_in`, or by `external` if the user has set Qdrant.
"""

import warnings

# Python warns when it compiles Whoosh's old source, and a user can do nothing about that.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=".*whoosh")
