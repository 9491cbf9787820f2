//! Cross-validated selection and fitting of PLS-family models.
