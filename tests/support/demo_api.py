"""Plain HTTP calls to a demo instance, with none of Deskhand's client in between."""

import requests

from demo.accounts import ANALYST


class Api:
    """Keyword arguments become `sysparm_` parameters."""

    def __init__(self, instance, account=ANALYST):
        self.url = instance.url
        self.auth = (account.user_name, account.password)

    def call(self, method, path, body=None, **params):
        return requests.request(
            method,
            f"{self.url}/api/now/{path}",
            params={f"sysparm_{name}": value for name, value in params.items()},
            json=body,
            auth=self.auth,
            allow_redirects=False,
            timeout=20,
        )

    def get(self, path, **params):
        return self.call("GET", path, **params)

    def result(self, path, **params):
        response = self.get(path, **params)
        assert response.status_code == 200, response.text
        return response.json()["result"]

    def titles(self, query="", table="incident", **params):
        found = self.result(f"table/{table}", query=query, fields="short_description", **params)
        return [row["short_description"] for row in found]

    def create(self, table="incident", **values):
        response = self.call("POST", f"table/{table}", values, exclude_reference_link="true")
        assert response.status_code == 201, response.text
        return response.json()["result"]

    def patch(self, incident, **values):
        path = f"table/incident/{incident['sys_id']}"
        return self.call("PATCH", path, values, exclude_reference_link="true")


def add(instance, table="incident", **values):
    return instance.insert(table, [values])[0]
