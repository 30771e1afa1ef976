{{- /* The values are those of the argo-cd release, and under sidecarValues the text of ../values.yaml. */}}

{{- /* Prints .present, and then the entries of .added that it lacks. An entry of the same kind and name takes only the new image. */}}
{{- define "merge.list" }}
{{- $merged := .present | default list }}
{{- range $new := .added }}
{{- $found := false }}
{{- range $old := $merged }}
{{- if and (kindIs "map" $old) (eq (include "merge.identity" $old) (include "merge.identity" $new)) }}
{{- $found = true }}
{{- $_ := mergeOverwrite $old (pick $new "image") }}
{{- end }}
{{- end }}
{{- if not $found }}
{{- $merged = append $merged $new }}
{{- end }}
{{- end }}
{{- toJson $merged }}
{{- end }}

{{- define "merge.identity" }}{{ .kind }}/{{ .name }}/{{ dig "metadata" "name" "" . }}{{ end }}

{{- $sidecar := required "Pass --set-file sidecarValues=examples/sidecar/values.yaml" .Values.sidecarValues | fromYaml }}
{{- if $sidecar.Error }}
{{- fail (printf "sidecarValues: %s" $sidecar.Error) }}
{{- end }}
{{- $present := .Values.repoServer | default dict }}
{{- $merged := deepCopy $sidecar }}
{{- range $key := list "extraContainers" "volumes" }}
{{- $_ := include "merge.list" (dict "present" (get $present $key) "added" (get $sidecar.repoServer $key)) | fromJsonArray | set $merged.repoServer $key }}
{{- end }}
{{- if kindIs "map" .Values.extraObjects }}
{{- $byName := dict }}
{{- range $sidecar.extraObjects }}
{{- $_ := set $byName (printf "%s-%s" .metadata.name .kind) . }}
{{- end }}
{{- $_ := set $merged "extraObjects" $byName }}
{{- else }}
{{- $_ := include "merge.list" (dict "present" .Values.extraObjects "added" $sidecar.extraObjects) | fromJsonArray | set $merged "extraObjects" }}
{{- end }}
{{ toYaml $merged }}
