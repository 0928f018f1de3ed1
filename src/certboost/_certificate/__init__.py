"""From counts to a certificate and its words. Nothing here sees a model."""
