"""The scikit-learn faces of the product."""
