"""The files that users bring, and the files that their next tool reads.

`sources` opens an input and `kinds` tells what it holds. Every reader takes the open `Source` and streams
plain values. A broken record is a `Problem`, and the others are kept; a file that fails as a whole raises
`Refusal`, possibly at its very end, so a caller commits nothing before the last record.

`proteins` reads UniProtKB's formats and FASTA, which `entries` and `features` bring to the same terms.
`queries` prepares the input of a prediction, and `writers` writes its results.
"""
