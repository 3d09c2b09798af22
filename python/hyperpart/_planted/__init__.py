"""The planted model: samples, population algebra and the paper's bounds."""
