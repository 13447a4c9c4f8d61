# Names with accents made into keys and bank-file fields, by an author who cleans text one step at a time.
# reps: 60
OUTPUT = "json"

PLAIN = [("é", "e"), ("è", "e"), ("ë", "e"), ("í", "i"), ("ü", "ue")]
SUFFIXES = [" gmbh", " inc.", " llc", " ltd", " corp.", " co."]


def run(contacts, reps):
    accented = 0
    width = 0
    people = 0
    for rep in range(reps):
        seen = {}
        for contact in contacts:
            name = " ".join(contact["Name"].split()).lower()
            if name.startswith("dr. ") or name.startswith("ms "):
                name = name[name.find(" ") + 1:]
            comma = name.find(", ")
            if comma != -1:
                name = name[comma + 2:] + " " + name[:comma]
            key = name
            for letter, plain in PLAIN:
                if letter in key:
                    key = key.replace(letter, plain)
            if key != name:
                accented += 1
            company = contact["Company"].lower().replace("&", "und")
            for suffix in SUFFIXES:
                if company.endswith(suffix):
                    company = company[:-len(suffix)]
                    break
            initials = "".join([part[0] for part in name.split(" ")]).upper()
            field = (name.upper() + " – " + company)[:24 + rep % 8]
            seen[key + "|" + company] = initials
            width += len(field.strip()) + len(initials)
        people += len(seen)
    return {"accented": accented, "width": width, "people": people}
