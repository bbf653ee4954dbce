from weaklink import labeling_function


@labeling_function
def shorthand(doc):
    for span in doc.find(r"\bSOB\b"):
        yield span.vote("C01")
