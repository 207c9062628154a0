package notebook

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// delimiter ends a message's routing frames. The signature follows, and then
// the four signed frames: header, parent's header, metadata and content.
const delimiter = "<IDS|MSG>"

type header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// message is what the kernel sent in answer to the request Parent.
type message struct {
	Type    string
	Parent  string
	Content content
}

// content holds the fields that the runner reads, of every type of message.
type content struct {
	State      string         `json:"execution_state"`
	Stream     string         `json:"name"`
	Text       string         `json:"text"`
	Data       map[string]any `json:"data"`
	Metadata   map[string]any `json:"metadata"`
	ErrorName  string         `json:"ename"`
	ErrorValue string         `json:"evalue"`
	Traceback  []string       `json:"traceback"`
	Transient  struct {
		DisplayID string `json:"display_id"`
	} `json:"transient"`
}

// session writes and reads the messages of one connection.
type session struct{ id, key string }

func newSession() session { return session{id: rand.Text(), key: rand.Text()} }

func (s session) sign(frames [][]byte) []byte {
	mac := hmac.New(sha256.New, []byte(s.key))
	for _, frame := range frames {
		mac.Write(frame)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// request returns the identifier and the frames of a new request.
func (s session) request(kind string, body map[string]any) (string, [][]byte, error) {
	h := header{ID: rand.Text(), Type: kind, Session: s.id, Username: "qrlab", Date: time.Now().Format(time.RFC3339), Version: "5.3"}
	var signed [][]byte
	for _, part := range []any{h, struct{}{}, struct{}{}, body} {
		frame, err := json.Marshal(part)
		if err != nil {
			return "", nil, err
		}
		signed = append(signed, frame)
	}
	return h.ID, append([][]byte{[]byte(delimiter), s.sign(signed)}, signed...), nil
}

func (s session) parse(frames [][]byte) (message, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })
	if at < 0 || len(frames) < at+6 {
		return message{}, errors.New("the kernel sent an incomplete message")
	}
	signed := frames[at+2 : at+6]
	if !hmac.Equal(frames[at+1], s.sign(signed)) {
		return message{}, errors.New("the kernel sent a message with a wrong signature")
	}
	var own, parent header
	var body content
	err := errors.Join(json.Unmarshal(signed[0], &own), json.Unmarshal(signed[1], &parent), json.Unmarshal(signed[3], &body))
	return message{Type: own.Type, Parent: parent.ID, Content: body}, err
}
