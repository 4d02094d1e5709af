"""What is about Cai et al.'s paper on forgetful algorithms: its theorem, lemmas and claims."""
