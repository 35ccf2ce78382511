"""The words in which the tables describe a change. Each edit alters a dict of files."""


def swap(file, old, new):
    def edit(files):
        assert old in files[file]
        files[file] = files[file].replace(old, new)

    return edit


def put(file, text):
    return lambda files: files.update({file: text})


def append(file, text):
    return lambda files: files.update({file: files[file] + text})


def remove(file):
    return lambda files: files.pop(file)


def move(file, to):
    return lambda files: files.update({to: files.pop(file)})
