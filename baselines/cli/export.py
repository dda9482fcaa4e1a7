def export():
    pass


def header():
    pass
