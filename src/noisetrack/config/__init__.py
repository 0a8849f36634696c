"""The study's schema, its loading, and the catalogue of methods."""
