"""Background runs. A kind of run is a list of stages; one function runs a step of any of them."""
