"""Text as users save it: files, tables, and the normalization of transcripts."""
