"""The PLS family as scikit-learn estimators. They need the extra `n4m[sklearn]`."""

from n4m._extras import needs_extra

with needs_extra("sklearn", "n4m.estimators"):
    from n4m.estimators._routes import OPLS, PCR, PLSSVD, PLSCanonical, PLSRegression, SparsePLS
    from n4m.estimators._tuned import PLSCV

__all__ = ["OPLS", "PCR", "PLSCV", "PLSSVD", "PLSCanonical", "PLSRegression", "SparsePLS"]
