"""The report rearranged as a paper, which becomes report.docx."""
