"""The recorded results: what `rdtc reproduce` runs, and how lessons read what it wrote."""

from rdtc_lib.experiments.results import Results, load_results

__all__ = ["Results", "load_results"]
