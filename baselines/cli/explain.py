def explain():
    pass


def header():
    pass
