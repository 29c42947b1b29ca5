"""The public interface; `fst_gen` re-exports its names."""
