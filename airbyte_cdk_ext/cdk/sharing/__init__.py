"""`share_responses`: one call to the API serves several streams of a sync.

Sharing may change the time and the number of requests, and nothing else. Where it is not certain
that a response is the one that a stream would get alone, the stream makes its own call. Where even
that call could skip a page, the stream fails.
"""
