"""How large an input may be. Each limit lies well above anything in UniProtKB."""

RECORD_SIZE = 64_000_000  # characters of one entry, line or cell; titin's entry has a few million
SEQUENCE_LENGTH = 100_000  # the longest known protein has 45,000 residues
IDENTIFIER_LENGTH = 1_000
LARGEST_NUMBER = 2**31 - 1  # of a taxon id, as the tables hold it
NESTING = 64  # levels of XML or JSON; UniProt and InterProScan use about ten
RECORD_NODES = 2_000_000  # XML elements or JSON values of one entry, which take more memory than their text

# All of TrEMBL unpacks to terabytes, so what is limited is the ratio to the packed size.
UNPACKING_RATIO = 500
UNPACKING_ALLOWANCE = 64_000_000  # bytes that any file may unpack to

WORKBOOK_SIZE = 2_000_000_000  # unpacked bytes of an xlsx file, which is not read as a stream
