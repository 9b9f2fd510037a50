"""The REST API.

An endpoint is a function under `@endpoint`. It reads its input with the form that the page uses, calls what
the page calls, and returns a plain value. `schema` derives the OpenAPI document from those forms and from the
return annotations, so it cannot drift from the code.
"""
