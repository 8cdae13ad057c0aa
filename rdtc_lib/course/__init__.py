"""The course as files: laid out for a student, as slides, and as a static site."""
