"""One review, from the request to its verdict. Start with `engine.py`.

The name is plural because `council.review` is the public function.
"""
