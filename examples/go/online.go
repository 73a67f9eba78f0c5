package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

var client = http.Client{Timeout: 10 * time.Second}

// answer has the fields that this program reads from any of the routes.
type answer struct {
	Valid       bool   `json:"valid"`
	Code        string `json:"code"`
	Certificate string `json:"certificate"`
}

// checkOnline validates the license, takes a seat if it needs one, and returns a certificate.
func checkOnline(url string, in installation) (string, error) {
	verdict, err := post(url+"/api/validate", in)
	switch {
	case err != nil:
		return "", err
	case verdict.Code == "not_activated":
		if _, err := post(url+"/api/activate", in); err != nil {
			return "", err
		}
	case !verdict.Valid:
		return "", errors.New(verdict.Code)
	}
	issued, err := post(url+"/api/certificate", in)
	return issued.Certificate, err
}

func post(url string, in installation) (answer, error) {
	body, err := json.Marshal(in)
	if err != nil {
		return answer{}, err
	}
	res, err := client.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	defer res.Body.Close()

	var reply struct {
		Data   answer `json:"data"`
		Code   string `json:"code"`
		Detail string `json:"detail"`
	}
	if err := json.NewDecoder(res.Body).Decode(&reply); err != nil {
		return answer{}, fmt.Errorf("%s: %w", res.Status, err)
	}
	if res.StatusCode != http.StatusOK {
		return answer{}, fmt.Errorf("%s: %s", reply.Code, reply.Detail)
	}
	return reply.Data, nil
}
