def files_of(path):
    return [("photos", (path.name, path.read_bytes()))]


def test_a_found_cat_is_picked_from_two_and_paired_with_the_lost_one(service, album):
    staff, both = service.staff, files_of(album.together("ginger", "tabby"))
    lost = {"name": "Tom", "status": "lost", "microchip": "900"}
    tom = staff.post("/v1/pets", data=lost, files=files_of(album.photo("tabby"))).json()
    assert (tom["species"], tom["resembles"], tom["remarks"]) == ("cat", [], [])

    answer = service.viewer.post("/v1/match", data={"which": 2}, files=both).json()
    assert (answer["verdict"], answer["pet"], answer["basis"]) == ("review", "", "looks")
    assert [(c["pet_id"], c["status"], c["microchip"]) for c in answer["candidates"]] == [
        (tom["id"], "lost", "900")
    ]
    assert [(each["which"], each["searched"]) for each in answer["in_view"]] == [
        (1, False),
        (2, True),
    ]
    assert staff.post("/v1/match", data={"which": [1, 2]}, files=both).status_code == 422

    found = {"name": "Stray", "status": "found"}
    assert staff.post("/v1/pets", data=found, files=both).json()["code"] == "which_pet"
    stray = staff.post("/v1/pets", data=found | {"which": 2}, files=both).json()
    assert stray["resembles"] == [tom["id"]]

    def open_pairs():
        page = service.viewer.get("/v1/lost-and-found").json()
        return [(each["lost"], each["found"]) for each in page["items"]]

    pair = f"/v1/lost-and-found/{tom['id']}/{stray['id']}"
    assert (staff.put(f"{pair}/dismissal").status_code, open_pairs()) == (204, [])
    assert (staff.delete(f"{pair}/dismissal").status_code, open_pairs()) == (
        204,
        [("Tom", "Stray")],
    )
    assert (staff.post(f"{pair}/reunion").status_code, open_pairs()) == (204, [])
    assert staff.post(f"{pair}/reunion").json()["code"] == "not_a_pair"
